/* Whether a command's end counts as a failure. */
#pragma once

#include "base/strv.h"
#include "proc/process.h"

enum verdict {
    VERDICT_NOT_RUN,
    VERDICT_RUNNING,
    VERDICT_SUCCEEDED,
    VERDICT_NO_MATCH,  /* grep or `aws s3 ls` found nothing */
    VERDICT_DIFFERENT, /* diff or cmp found a difference */
    VERDICT_CUT_SHORT, /* its reader had had enough */
    VERDICT_FAILED,
};

/* `errors` is what it wrote to stderr, as far as that is known. `pipe_closed` says that its output
 * went to another command, which has stopped reading. */
enum verdict verdict_for(const struct strv *argv, const struct process_end *end, const char *errors,
                         bool pipe_closed);
