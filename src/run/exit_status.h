/* Whether the end of a stage counts as a failure. */
#pragma once

#include "base/strv.h"
#include "cli/plugin_report.h"
#include "proc/process.h"

enum exit_status {
    STATUS_NOT_RUN,
    STATUS_STOPPED, /* it was still running at the deadline, or when the call went wrong */
    STATUS_SUCCEEDED,
    STATUS_NO_MATCH,  /* grep or `aws s3 ls` found nothing */
    STATUS_DIFFERENT, /* diff or cmp found a difference */
    STATUS_CUT_SHORT, /* its reader had had enough */
    STATUS_FAILED,
};

/* What the CLI has reported about the runs of one stage. */
struct stage_runs {
    bool is_cli;            /* the stage is itself a run; otherwise its runs came from shims */
    enum run_result result; /* of the last to end */
    bool any_failed, any_cut_short;
};

struct stage_end {
    const struct strv *argv;
    const struct process_end *process;
    const struct stage_runs *runs;
    const char *errors; /* what it wrote to stderr, as far as that is known */
    bool pipe_closed;   /* its output went to another stage, which has stopped reading */
};

enum exit_status exit_status_judge(const struct stage_end *end);
