/* Runs the stages of a pipeline, joined by pipes, under one deadline. stages.c describes the
 * states.
 *
 * A later stage that may start `aws` waits until all before it have succeeded, and then reads
 * their output from a file. So a failed download never becomes an empty upload. */
#pragma once

#include <event2/event.h>

#include "base/fd.h"
#include "cli/run.h"
#include "output/capture.h"
#include "run/exit_status.h"
#include "shell/pipeline.h"

struct stage_result {
    enum exit_status status;
    int code;
    char *errors;    /* never NULL */
    bool lost_a_run; /* it is no run itself, but started one that was cut short */
};

struct stages_result {
    const struct pipeline *pipeline;
    struct stage_result *stages;
    bool timed_out, is_cancelled;
    bool had_orphans;
    char *problem; /* a failure that is no one stage's, or NULL */
};

/* All that it points to must outlive the stages. */
struct stages_options {
    struct event_base *base;
    struct store *store;
    const struct pipeline *pipeline;
    struct run_group *group; /* of the runs that the stages make; it is closed before they stop */
    int64_t timeout_ms;      /* negative for no deadline */
    struct capture *output;  /* gets what the last stage prints */
    /* Starts the stage with this index. The descriptors are not taken over. It keeps `runs` up to
     * date, from now until the stage has ended. */
    struct process *(*start)(void *arg, size_t index, const struct fd_map *fds,
                             struct stage_runs *runs, struct process_listener listener);
    /* Called once, from the loop, when nothing runs any more. The result lives until
     * stages_free(). */
    void (*done)(void *arg, const struct stages_result *result);
    void *arg;
};

struct stages *stages_start(const struct stages_options *options);
/* Stops the clock of the deadline, or lets it run on. */
void stages_hold_deadline(struct stages *stages, bool is_held);
/* Begins to stop whatever runs, and returns without waiting. Only before `done`. */
void stages_cancel(struct stages *stages);
/* Likewise, with a problem that it takes over. It does nothing for NULL. */
void stages_fail(struct stages *stages, char *problem);
bool stages_succeeded(const struct stages_result *result);
/* Only once `done` has been called. Does nothing for NULL. */
void stages_free(struct stages *stages);
