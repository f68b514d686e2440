/* A resolver is the user's CLI, started in a jail of its own to find one profile's credentials. It
 * answers the gateway directly, so they never pass through the server. plugin/resolver/
 * is the program, and gateway/profiles.h the one who asks. */
#pragma once

#include "aws/launch_basis.h"
#include "gateway/rules.h"
#include "proc/child.h"

struct resolvers;

struct resolvers *resolvers_new(struct spawner *spawner, struct launch_basis *basis,
                                const struct rules *rules);
/* Starts one that loads the CLI and then waits for its question, for at most `idle_seconds`. */
void resolvers_start_ahead(struct resolvers *resolvers, long idle_seconds);
/* Takes over `socket`, on which the answer goes. If no resolver answers, the reason does. */
void resolvers_start(struct resolvers *resolvers, json_t *question, int socket);
/* What to say if the gateway is still waiting for this profile, or with NULL for any. Allocated;
 * NULL if it is not. */
char *resolvers_awaited(const struct resolvers *resolvers, const char *profile);
/* Kills those that still run. */
void resolvers_free(struct resolvers *resolvers);
