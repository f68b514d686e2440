/* A worker that the fork server has forked. It is no child of this process, so its channel is all
 * that there is to tell how it fares. */
#pragma once

#include "cli/worker.h"
#include "proc/child.h"

/* Takes over `channel`, and the `ruleset` of sandbox/narrowing.h unless that is -1. `env` is sent
 * in place of the launch's own. */
struct worker *warm_worker_start(struct spawner *spawner, int channel, int ruleset,
                                 const struct launch *launch, const struct strv *env,
                                 struct worker_listener listener);
