/* Runs the stages of a pipeline, joined by pipes, under one deadline.
 *
 * A later stage that may start `aws` waits until all before it have succeeded, and then reads
 * their output from a file. So a failed download never becomes an empty upload. */
#pragma once

#include <event2/event.h>

#include "base/fd.h"
#include "output/capture.h"
#include "run/exit_status.h"
#include "shell/pipeline.h"

struct job_stage_result {
    enum exit_status status; /* STATUS_RUNNING if the job ended first */
    int code;
    char *errors; /* never NULL */
};

struct job_result {
    const struct pipeline *pipeline;
    struct job_stage_result *stages;
    struct capture output;
    bool timed_out;
    bool had_orphans;
    char *problem; /* a failure that is no one stage's, or NULL */
};

struct job_options {
    struct event_base *base;
    struct store *store;
    const struct pipeline *pipeline; /* must outlive the job */
    long timeout_seconds;
    size_t max_output;
    /* Starts one stage. The descriptors stay the job's. */
    struct process *(*start)(void *arg, const struct stage *stage, const struct fd_map *fds,
                             struct process_listener listener);
    /* For the runs that stages have asked others to make. The first is called at the deadline, and
     * says whether it interrupted any. The second is called before the stages are killed. */
    bool (*interrupt_others)(void *arg);
    void (*stop_others)(void *arg);
    /* Called once, from the loop, when nothing runs any more. The result lives until job_free(). */
    void (*done)(void *arg, const struct job_result *result);
    void *arg;
};

struct job *job_start(const struct job_options *options);
bool job_succeeded(const struct job_result *result);
/* Kills whatever still runs. */
void job_free(struct job *job);
