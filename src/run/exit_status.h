/* Whether a command's end counts as a failure. */
#pragma once

#include "base/strv.h"
#include "proc/process.h"

enum exit_status {
    STATUS_NOT_RUN,
    STATUS_RUNNING,
    STATUS_SUCCEEDED,
    STATUS_NO_MATCH,  /* grep or `aws s3 ls` found nothing */
    STATUS_DIFFERENT, /* diff or cmp found a difference */
    STATUS_CUT_SHORT, /* its reader had had enough */
    STATUS_FAILED,
};

/* `errors` is what it wrote to stderr, as far as that is known. `pipe_closed` says that its output
 * went to another command, which has stopped reading. */
enum exit_status exit_status_judge(const struct strv *argv, const struct process_end *end,
                                   const char *errors, bool pipe_closed);
