/* The workers that have finished a command, and wait for the next one of the same call. That saves
 * a loop a fork for each command, and on macOS a whole start of the CLI. A worker never serves two
 * calls. The worker's side is in plugin/warm/commands.py, which decides after which commands a
 * worker can stay. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "cli/worker.h"

/* A zeroed struct is empty. */
LIST_HEAD(idle_workers, idle_worker);

/* Takes over the worker, and discards it if no command comes for some seconds. */
void idle_workers_add(struct idle_workers *all, struct event_base *base, struct worker *worker);
/* Hands the command to a worker of this `generation` and returns that, or else returns NULL.
 * Workers of other generations are discarded. */
struct worker *idle_workers_assign(struct idle_workers *all, uint64_t generation,
                                   const struct launch *launch, const struct strv *env,
                                   struct worker_listener listener);
void idle_workers_free(struct idle_workers *all);
