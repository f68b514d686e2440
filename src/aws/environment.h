/* Which variables reach which jail. */
#pragma once

#include "aws/jails.h"
#include "base/stand_in.h"
#include "base/strv.h"

enum credentials_mode { CREDENTIALS_BOTH, CREDENTIALS_ENV, CREDENTIALS_AWS_CONFIG };
extern const char *const credentials_mode_names[];
/* The variables that say where the CLI looks for programs and libraries. */
extern const char *const environment_search_paths[];

/* Under `aws-mcp exec`, this variable has a copy of the PATH that the program starts with. */
#define ENVIRONMENT_GIVEN_PATH "_AWS_MCP_PATH"

struct environment_options {
    const struct strv *inherited; /* the server's own */
    const struct strv *pass_env;
    enum credentials_mode credentials;
    enum tool_access tool_access;
    const char *home;
    const char *program_home; /* for `aws-mcp exec`, whose program also has a terminal; or NULL */
    const char *start_folder; /* what relative paths in variables refer to */
    const char *scratch;
    const char *shim_folder;
    const char *python_hook; /* the folder with the sitecustomize module for scripts; or NULL */
};

/* Fills the two empty environments. */
void environment_build(const struct environment_options *options, struct strv *for_tools,
                       struct strv *for_cli);
/* Removes what is secret, or leads to a secret, and what is not known to be neither. */
void environment_seal(struct strv *env, const struct strv *pass_env);
/* Adds what credential helpers need to find their agents and key rings. */
void environment_add_for_helpers(struct strv *env, const struct strv *inherited);
/* Drops from the CLI's search paths each folder that a command can write, but the CLI's own. */
void environment_guard_paths(struct strv *for_cli, const struct sandbox_policy *base,
                             const char *cli_program);

/* The profile that this environment selects. */
const char *environment_profile(const struct strv *env);
