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
