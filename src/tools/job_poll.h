/* A poll is a request that waits for a job: it reports the job's progress, puts its questions to
 * the person, and answers with its result or, when its time is up, with the output so far. */
#pragma once

#include "tools/tools.h"

enum job_poll_kind {
    POLL_FOREGROUND, /* the request that started a job in the foreground */
    POLL_FIRST,      /* the one that started it in the background; it puts no question */
    POLL_LATER,      /* aws_cli_job, or a wait for a task's result */
};
enum { POLL_TO_THE_END = -1 };

/* Ends the call, sooner or later. Cancelling the call cancels the job only if it started that. */
void job_poll_start(struct mcp_call *call, struct tools *tools, struct job *job,
                    enum job_poll_kind kind, int64_t wait_ms);
