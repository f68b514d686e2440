/* The real credentials of each profile. The server starts a resolver when it is asked, which is the
 * user's CLI with plugin/resolver/, and that answers the gateway directly.
 *
 * An answer is kept until it nears its expiry, the user's files change, or AWS rejects it. Threads
 * that want the same one share a resolver, and its failure. Any thread may call this. */
#pragma once

#include "base/json.h"

struct profiles;

struct profile_query {
    const char *profile;
    bool is_named;         /* by the command, so that keys in the server's variables do not count */
    const char *token_for; /* NULL for keys; for a bearer token, a signing name or "" */
    const char *version;   /* of the user's files */
};

/* `control socket` leads to the server, and stays the caller's. */
struct profiles *profiles_new(int control);
/* Waits for the resolver's answer, and returns a new reference to it, which must not be changed.
 * It is never NULL. It has a "secret" on success, an "error" that the CLI met, a "problem" if the
 * resolver could not run, or none of them if the profile has no credentials. */
json_t *profiles_resolve(struct profiles *profiles, const struct profile_query *query);
/* AWS has rejected this secret, so the next query for its profile starts a resolver. */
void profiles_forget(struct profiles *profiles, const char *secret);
