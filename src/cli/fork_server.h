/* The fork server: one loaded copy of the user's CLI, in the CLI jail, which forks a warm worker
 * for each run. It is started when needed, and replaced when the CLI or the jail changes. */
#pragma once

#include "aws/launch_context.h"
#include "cli/worker.h"
#include "proc/child.h"

struct fork_server;

/* The loaded CLI is let go after `idle_seconds` without a command. */
struct fork_server *fork_server_new(struct spawner *spawner, const struct launch_plan *plan,
                                    long idle_seconds);
/* Starts to load the CLI, if that is needed and possible. */
void fork_server_prepare(struct fork_server *server, const struct launch_context *context);
/* Returns the channel of a new worker, or -1 if this launch is to be cold. */
int fork_server_take_worker(struct fork_server *server, const struct launch_context *context,
                            const struct launch *launch);
bool fork_server_is_starting(const struct fork_server *server);
bool fork_server_is_ready(const struct fork_server *server);
/* Why commands start cold, or NULL. */
const char *fork_server_obstacle(const struct fork_server *server);
/* Kills the workers too. */
void fork_server_free(struct fork_server *server);
