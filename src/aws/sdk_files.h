/* What leads an SDK in the tool jail to the gateway: AWS files with stand-ins in them, the CAs to
 * trust, and the variables that name these. None of it is secret, and none of it protects anything.
 * Each `basis` here is a sealed one. */
#pragma once

#include "aws/launch_basis.h"

/* `shown` has the profiles that commands know of. False and errno on failure. */
bool sdk_files_write_profiles(const struct launch_basis *basis, const struct aws_config *shown);
/* Writes the CA bundles, unless they are up to date. `authority` is the proxy's certificate. */
void sdk_files_write_trust(struct launch_basis *basis, const char *authority);

struct sdk_route {
    const char *proxy_url; /* NULL if only boto3 can reach the proxy */
    bool is_supervised;    /* otherwise boto3 hands its connections to the server by itself */
    bool has_network;
};

/* Adds to the empty `added` the variables for a program that has `tool_env` so far. */
void sdk_files_variables(const struct launch_basis *basis, const struct strv *tool_env,
                         struct sdk_route route, struct strv *added);
/* `variables` has the HOME and AWS_PROFILE with which a program started. Returns NULL, or what
 * would have its SDK act as another identity than it does in a terminal: an object with a pattern
 * for the "stand_ins" that the program must not use, and the "reason". */
json_t *sdk_files_misleading(const struct launch_basis *basis, const struct strv *variables);
/* The CA bundle with which the CLI would reach AWS under this profile, or NULL for its own.
 * Allocated. */
char *sdk_files_upstream_ca(const struct launch_basis *basis, const char *profile);
