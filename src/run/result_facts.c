#include "run/result_facts.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "catalog/spelling.h"

enum { EXIT_TIMED_OUT = 124, MAX_ERRORS = 20000 };

/* Without the lines that repeat a refusal, or the rest of such a line after a cut. Of a transfer's
 * line, the start stays, since it names the file. */
static void add_errors(struct result *result, const char *errors)
{
    const struct strv *refusals = &result->outcome->group->refusals;
    AUTO_BUF kept = {0};
    for (size_t len; *errors; errors += len + (errors[len] != '\0')) {
        AUTO_FREE char *line = text_slice(errors, len = strcspn(errors, "\n"));
        bool is_repeat = false;
        STRV_FOREACH (reason, refusals)
            is_repeat |=
                text_ends(line, reason) || text_ends(reason, line) || strstr(line, REFUSED_PREFIX);
        const char *reason = strstr(line, " " REFUSED_PREFIX);
        if (!is_repeat)
            buf_printf(&kept, "%s\n", line);
        else if (reason && strstr(line, " failed: "))
            buf_printf(&kept, "%.*s\n", (int)(reason - line), line);
    }
    buf_add_line(&result->errors, buf_text(&kept));
}

static void add_failure(struct result *result, const char *name, int code)
{
    if (!result->exit_code)
        result->exit_code = code;
    buf_separate(&result->what_failed, "\n");
    buf_printf(&result->what_failed, "%s failed with exit status %d", name, code);
    if (code > EXIT_BY_SIGNAL && code < EXIT_BY_SIGNAL + 32)
        buf_printf(&result->what_failed, " (signal %d)", code - EXIT_BY_SIGNAL);
    buf_add_char(&result->what_failed, '.');
}

static void add_stage(struct result *result, size_t index)
{
    const struct stages_result *ended = result->outcome->stages;
    const struct stage_result *stage = &ended->stages[index];
    const struct strv *argv = &ended->pipeline->stages[index].argv;
    AUTO_FREE char *line =
        stage->status == STATUS_SUCCEEDED ? NULL : outcome_stage_line(result->outcome, index);
    AUTO_FREE char *name = result->outcome->kind == CALL_SCRIPT ? text_copy("The script")
                           : result->outcome->kind == CALL_UNDO ? text_copy("The undo")
                           : ended->pipeline->count > 1
                               ? text_format("Stage %zu, `%s`,", index + 1, line ? line : "")
                               : text_format("`%s`", line ? line : "");
    AUTO_BUF note = {0};
    if (stage->status == STATUS_FAILED)
        add_failure(result, name, stage->code);
    else if (stage->status == STATUS_NO_MATCH)
        buf_printf(&note, "Nothing matched `%s`.", line);
    else if (stage->status == STATUS_DIFFERENT)
        buf_printf(&note, "The inputs of %s differ.", path_name(argv->items[0]));
    else if (stage->status == STATUS_CUT_SHORT && stage->lost_a_run)
        buf_printf(&note, "%s was cut short by its reader, and may have left work undone.", name);
    else if (stage->status == STATUS_CUT_SHORT &&
             ended->pipeline->stages[index].errors == ERRORS_TO_OUTPUT &&
             text_equal(path_name(argv->items[0]), "aws"))
        buf_printf(&note, "%s was cut short by its reader.", name);
    else if (stage->status == STATUS_NOT_RUN && index &&
             ended->stages[index - 1].status != STATUS_NOT_RUN)
        buf_printf(&note,
                   "%s was not started: a later stage that names aws waits until all before "
                   "it have succeeded.",
                   name);
    buf_add_line(&result->notes, buf_text(&note));
    if ((stage->status != STATUS_CUT_SHORT || stage->lost_a_run) &&
        result->errors.len < MAX_ERRORS) {
        AUTO_FREE char *errors = spelling_drop_usage(stage->errors);
        add_errors(result, errors);
    }
}

static void add_timeout(struct result *result)
{
    const struct outcome *outcome = result->outcome;
    result->exit_code = EXIT_TIMED_OUT;
    buf_printf(&result->what_failed,
               "Timed out after %ld second%s; everything that it started was stopped.",
               outcome->timeout_seconds, outcome->timeout_seconds > 1 ? "s" : "");
}

static void add_cancellation(struct result *result)
{
    buf_add_line(&result->notes,
                 "The call was cancelled, and everything that it started was stopped.");
    if (result->outcome->any_acted)
        buf_add_line(&result->notes, "What was already sent to AWS may have taken effect.");
}

void result_facts_add_problem(struct result *result, char *problem)
{
    if (!problem)
        return;
    result->succeeded = false;
    result->exit_code = result->exit_code ? result->exit_code : 1;
    buf_separate(&result->what_failed, "\n");
    buf_printf(&result->what_failed, "Stopped: %s.", problem);
    free(problem);
}

/* Whatever the script made of it, a call with a refused request has not done its work. */
static void add_refusals(struct result *result)
{
    STRV_FOREACH (reason, &result->outcome->group->refusals) {
        result->succeeded = false;
        buf_separate(&result->what_failed, "\n");
        buf_printf(&result->what_failed, "A request was " REFUSED_PREFIX "%s", reason);
    }
}

/* Likewise for a program that was refused the user's data, and may have gone on without it. */
static void add_loss(struct result *result)
{
    const struct refusal *loss = refusals_first_loss(&result->outcome->refused_files);
    if (!loss || !result->succeeded)
        return;
    AUTO_FREE char *path = denial_path_text(loss->path);
    result->succeeded = false;
    buf_printf(&result->what_failed,
               "The sandbox refused %s. A program can take that for missing or empty, so the "
               "output and any files that it made may be incomplete.",
               path);
}

void result_facts_add_end(struct result *result)
{
    const struct outcome *outcome = result->outcome;
    const struct stages_result *ended = outcome->stages;
    result->succeeded = stages_succeeded(ended) && !outcome->is_cancelled;
    if (outcome->is_cancelled)
        add_cancellation(result);
    else if (ended->timed_out)
        add_timeout(result);
    else
        result_facts_add_problem(result, text_copy(ended->problem));
    add_refusals(result);
    add_loss(result);
    add_errors(result, buf_text(&outcome->notices));
    for (size_t i = 0; i < ended->pipeline->count; i++)
        add_stage(result, i);
    result->exit_code = result->exit_code ? result->exit_code : !result->succeeded;
}

static void add_rehearsal(struct result *result)
{
    const struct outcome *outcome = result->outcome;
    AUTO_FREE char *summary = plan_summary(outcome->rehearsal);
    AUTO_FREE char *doubts = plan_doubts(outcome->rehearsal);
    buf_add_text(&result->changes, summary);
    buf_add_line(&result->notes,
                 "This was a rehearsal: NOTHING WAS CHANGED in AWS, whatever the output "
                 "says. Each change got an empty reply that was made up.");
    if (outcome->offers_plan)
        buf_add_line(
            &result->notes,
            result->succeeded
                ? "To carry it out, pass the script and `plan` to aws_cli_script."
                : "The script failed, perhaps on such a reply, so `plan` has only the changes "
                  "up to there.");
    else if (!outcome->is_cancelled)
        buf_add_line(&result->notes,
                     "There is no plan, since only a sealed server can hold a call to one.");
    buf_add_line(&result->notes, doubts);
}

void result_facts_add_notes(struct result *result)
{
    const struct outcome *outcome = result->outcome;
    if (outcome->rehearsal)
        add_rehearsal(result);
    AUTO_BUF failures = {0};
    if (outcome->failure_count)
        buf_printf(&failures, "%zu aws command%s failed%s.", outcome->failure_count,
                   outcome->failure_count > 1 ? "s" : "",
                   outcome->failure_count > result->listed_failures ? "; the first are listed"
                                                                    : "");
    if (result->succeeded || outcome->failure_count > RESULT_MAX_FAILURES_SHOWN ||
        outcome->failure_count > result->listed_failures)
        buf_add_line(&result->notes, buf_text(&failures));
    AUTO_FREE char *hidden = strv_join(&outcome->group->hidden, ", ");
    if (*hidden) {
        buf_separate(&result->notes, "\n");
        buf_printf(&result->notes,
                   "These fields may hold secrets, so their values read " HIDDEN_MARK
                   ": %s. aws_cli_script does not hide them.",
                   hidden);
    }
    STRV_FOREACH (advice, &outcome->group->host_advice)
        buf_add_line(&result->notes, advice);
    STRV_FOREACH (note, &outcome->group->notes)
        buf_add_line(&result->notes, note);
    if (text_has_one_of(
            buf_text(&outcome->output.window.text),
            WORDS("X-Amz-Credential=" STAND_IN_PREFIX, "AWSAccessKeyId=" STAND_IN_PREFIX)))
        buf_add_line(&result->notes,
                     "A URL in the output is signed with a stand-in, and is of no use outside this "
                     "server's scripts. `aws s3 presign` and boto3 make real ones.");
    if (outcome->stages->had_orphans)
        buf_add_line(&result->notes, "Background processes were still running, and were killed. A "
                                     "script that needs their results must `wait` for them.");
}
