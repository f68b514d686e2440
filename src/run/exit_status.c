#include "run/exit_status.h"

#include <signal.h>

#include "base/path.h"
#include "base/text.h"

static enum exit_status judge_cli(const struct stage_end *end)
{
    switch (end->runs->result) {
    case RUN_SUCCEEDED:
        return STATUS_SUCCEEDED;
    case RUN_NO_MATCH:
        return STATUS_NO_MATCH;
    case RUN_CUT_SHORT:
        return end->pipe_closed ? STATUS_CUT_SHORT : STATUS_FAILED;
    default:
        return STATUS_FAILED;
    }
}

/* Other programs send no report. Most die of SIGPIPE. One that ignores the signal prints the C
 * library's text for EPIPE, and xargs names the signal that killed its command. */
static bool ended_of_closed_pipe(const struct stage_end *end)
{
    return end->process->code == EXIT_BY_SIGNAL + SIGPIPE || end->runs->any_cut_short ||
           text_has_one_of(end->errors, WORDS("Broken pipe", "terminated by signal 13"));
}

static enum exit_status judge_other(const struct stage_end *end)
{
    const char *program = path_name(strv_at(end->argv, 0));
    if (end->process->code == 0)
        return STATUS_SUCCEEDED;
    if (end->process->code == 1 && !*end->errors) {
        if (text_is_one_of(program, WORDS("grep", "egrep", "fgrep")))
            return STATUS_NO_MATCH;
        if (text_is_one_of(program, WORDS("diff", "cmp")))
            return STATUS_DIFFERENT;
    }
    return end->pipe_closed && !end->runs->any_failed && ended_of_closed_pipe(end)
               ? STATUS_CUT_SHORT
               : STATUS_FAILED;
}

enum exit_status exit_status_judge(const struct stage_end *end)
{
    if (end->process->problem)
        return STATUS_FAILED;
    return end->runs->is_cli ? judge_cli(end) : judge_other(end);
}
