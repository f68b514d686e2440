/* The real credentials of each profile. The server starts a resolver when it is asked, which is the
 * user's CLI with plugin/resolver/, and that answers the gateway directly.
 *
 * An answer is kept until it nears its expiry, the user's files change, or AWS rejects it. A
 * helper's answer with no expiry serves new commands for ten seconds. Threads that want the same
 * answer share a resolver, and its failure. Any thread may call this. */
#pragma once

#include "base/json.h"

struct profiles;

/* `control` leads to the server, and stays the caller's. */
struct profiles *profiles_new(int control);
/* Waits for the resolver's answer, and returns a new reference to it, which must not be changed.
 * `version` counts the changes to the user's files. The query has:
 *
 *   profile
 *   is_named    by the command, so that keys in the server's variables do not count
 *   token_for   null for keys; for a bearer token, a signing name or ""
 *   region      the command's, in case a role has to be assumed and the profile has none
 *   wants_account   even if that takes a request to STS
 *   and the files_version under which it was first asked, which only keys.c reads
 *
 * The answer is never NULL. It has a "secret" on success, an "error" that the CLI met, a "problem"
 * if the resolver could not run or the profile "is_gone", or none of them if there are no keys. */
json_t *profiles_resolve(struct profiles *profiles, const json_t *query, json_int_t version,
                         bool is_for_new_command);
/* AWS has rejected this secret, so the next query for its profile starts a resolver. With
 * `is_a_guess`, that holds only for a helper's keys with no expiry, which nothing else renews. */
void profiles_forget(struct profiles *profiles, const char *secret, bool is_a_guess);
