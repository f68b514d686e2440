#include "run/exit_status.h"

#include <signal.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "shell/aws_line.h"

/* Python ignores SIGPIPE, so on a closed pipe the CLI exits with one of these. */
enum { CLI_TRANSFER_FAILED = 1, PYTHON_FLUSH_FAILED = 120, CLI_OTHER_ERROR = 255 };

/* For a CLI whose reader has gone, and whose stderr was not seen. */
static bool status_fits_closed_pipe(const struct strv *argv, const struct process_end *end)
{
    if (end->code == PYTHON_FLUSH_FAILED)
        return true;
    if (!end->errors_gone)
        return end->code == CLI_TRANSFER_FAILED || end->code == CLI_OTHER_ERROR;
    /* A CLI that finds its stderr closed too never gets to its own exit status: Python gives the
     * one above or, for the exception, 1. So its own status means that the complaint was read. */
    AUTO_STRV words = {0};
    aws_line_command(argv, &words);
    bool is_transfer =
        text_equal(strv_at(&words, 0), "s3") && !text_equal(strv_at(&words, 1), "ls");
    return end->code == CLI_TRANSFER_FAILED && !is_transfer;
}

static bool was_cut_short(const struct strv *argv, const struct process_end *end,
                          const char *errors)
{
    if (strstr(errors, "An error occurred ("))
        return false;
    if (end->code == EXIT_BY_SIGNAL + SIGPIPE ||
        text_has_one_of(errors, WORDS("Broken pipe", "terminated by signal 13")))
        return true;
    return end->reader_gone && !*errors && status_fits_closed_pipe(argv, end);
}

enum exit_status exit_status_judge(const struct strv *argv, const struct process_end *end,
                                   const char *errors, bool pipe_closed)
{
    const char *program = path_name(strv_at(argv, 0));
    if (end->problem)
        return STATUS_FAILED;
    if (end->code == 0)
        return STATUS_SUCCEEDED;
    if (end->code == 1 && !*errors && !end->errors_gone) {
        if (text_is_one_of(program, WORDS("grep", "egrep", "fgrep")) ||
            (text_equal(program, "aws") && aws_line_is(argv, "s3", "ls")))
            return STATUS_NO_MATCH;
        if (text_is_one_of(program, WORDS("diff", "cmp")))
            return STATUS_DIFFERENT;
    }
    return pipe_closed && was_cut_short(argv, end, errors) ? STATUS_CUT_SHORT : STATUS_FAILED;
}
