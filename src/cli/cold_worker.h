/* A worker that is a new process of the CLI. It gets the command only once the plugin has reported
 * from inside it, so a CLI that does not load the plugin has seen nothing of the command.
 *
 * A spare is the same process, started before there is a command. It loads what it can meanwhile,
 * and so counts as a warm worker. plugin/warm/spare.py is its other side. */
#pragma once

#include "cli/worker.h"
#include "plugin/host.h"

/* With no `launch` it is a spare: until it is assigned a command, the listener hears its
 * PLUGIN_READY, and if it ends meanwhile, the problem says why. NULL and errno on failure. */
struct worker *cold_worker_start(const struct plugin_start *start, const struct launch *launch,
                                 struct worker_listener listener);
/* Hands a spare its command, with `env` in place of the launch's own, and a new listener. Returns
 * false, and changes nothing, if the spare is known to be ending. */
bool cold_worker_assign(struct worker *spare, const struct launch *launch, const struct strv *env,
                        struct worker_listener listener);
/* Kills and frees a spare that has no command, without a callback. It does nothing for NULL. */
void cold_worker_discard(struct worker *spare);
