/* The table of all jobs. One that has ended and has no watcher is freed, at once unless it is kept,
 * and otherwise when newer results push it out. */
#pragma once

#include "run/job.h"

enum {
    JOBS_MAX_RUNNING = 32,     /* in the background */
    JOBS_MAX_RESULTS = 100,    /* that were read, and as many that were not */
    JOBS_MAX_UNDELIVERED = 20, /* results of other calls, which their client did not wait for */
};

struct jobs;

struct jobs *jobs_new(struct event_base *base, struct registry *registry);
/* As job_new(). NULL for a background job while JOBS_MAX_RUNNING of them run. */
struct job *jobs_start(struct jobs *jobs, const struct call_request *request, const char *owner,
                       bool can_ask);
/* NULL unless it is kept, and this client's. For clients without a name, knowing the id is all. */
struct job *jobs_find(const struct jobs *jobs, const char *owner, const char *id);
/* The client's kept jobs, oldest first: the one after `previous`, which starts as NULL. A client
 * without a name has none. */
struct job *jobs_next_of(const struct jobs *jobs, const char *owner, const struct job *previous);
/* After registry_cancel_all(), once the registry is idle. */
void jobs_free(struct jobs *jobs);
