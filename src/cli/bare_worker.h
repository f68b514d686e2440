/* A worker for a CLI that cannot have the plugin. It asks in the plugin's place, knowing nothing of
 * the command, and starts the CLI when it is allowed to. */
#pragma once

#include "aws/launch_context.h"
#include "cli/worker.h"
#include "proc/child.h"

/* Takes over what `context` holds. `reason` says why there is no plugin. */
struct worker *bare_worker_start(struct spawner *spawner, struct launch_context *context,
                                 const struct launch *launch, const char *reason,
                                 struct worker_listener listener);
