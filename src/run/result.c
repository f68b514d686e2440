#include "run/result.h"

#include <string.h>

#include "audit/redact.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "catalog/spelling.h"
#include "cli/region_watch.h"
#include "run/denial.h"
#include "run/hints.h"

#define CUT_MARK "... (output truncated)"
enum { EXIT_TIMED_OUT = 124, MAX_ERRORS = 20000, MAX_FAILURES_SHOWN = 20 };

static void add_line(struct buf *text, const char *line)
{
    if (*line) {
        buf_separate(text, "\n");
        buf_add_text(text, line);
        buf_trim_end(text);
    }
}

static void add_failure(struct report *report, const char *name, int code)
{
    if (!report->exit_code)
        report->exit_code = code;
    buf_separate(&report->what_failed, "\n");
    buf_printf(&report->what_failed, "%s failed with exit status %d", name, code);
    if (code > EXIT_BY_SIGNAL && code < EXIT_BY_SIGNAL + 32)
        buf_printf(&report->what_failed, " (signal %d)", code - EXIT_BY_SIGNAL);
    buf_add_char(&report->what_failed, '.');
}

static void add_stage(struct report *report, size_t index)
{
    const struct job_result *job = report->outcome->job;
    const struct job_stage_result *result = &job->stages[index];
    const struct strv *argv = &job->pipeline->stages[index].argv;
    AUTO_FREE char *line = result->status == STATUS_SUCCEEDED ? NULL : redact_line(argv);
    AUTO_FREE char *name = report->outcome->is_script ? text_copy("The script")
                           : job->pipeline->count > 1
                               ? text_format("Stage %zu, `%s`,", index + 1, line ? line : "")
                               : text_format("`%s`", line ? line : "");
    AUTO_BUF note = {0};
    if (result->status == STATUS_FAILED)
        add_failure(report, name, result->code);
    else if (result->status == STATUS_NO_MATCH)
        buf_printf(&note, "Nothing matched `%s`.", line);
    else if (result->status == STATUS_DIFFERENT)
        buf_printf(&note, "The inputs of %s differ.", path_name(argv->items[0]));
    else if (result->status == STATUS_CUT_SHORT &&
             job->pipeline->stages[index].errors == ERRORS_TO_OUTPUT &&
             text_equal(path_name(argv->items[0]), "aws"))
        buf_printf(&note,
                   "%s was cut short by its reader. After 2>&1, what was cut may be an error.",
                   name);
    else if (result->status == STATUS_NOT_RUN && index &&
             job->stages[index - 1].status != STATUS_NOT_RUN)
        buf_printf(&note,
                   "%s was not started: a later stage that names aws waits until all before "
                   "it have succeeded.",
                   name);
    add_line(&report->notes, buf_text(&note));
    if (result->status != STATUS_CUT_SHORT && report->errors.len < MAX_ERRORS) {
        AUTO_FREE char *errors = spelling_drop_usage(result->errors);
        add_line(&report->errors, errors);
    }
}

static void describe_output(struct buf *note, const struct capture *output)
{
    if (!output->path)
        return;
    if (output->cleaner.not_text)
        buf_add_text(note, "The output is binary, or not valid UTF-8. ");
    else if (output->truncated)
        buf_add_text(note, "The output was cut. ");
    else
        buf_add_text(note, "Of lines with a carriage return, only the last part is shown. ");
    buf_printf(note,
               "All %llu bytes are in %s, which later calls can read with jq, grep, tail or "
               "any other program.",
               (unsigned long long)output->total_bytes, output->path);
}

static void add_notes(struct report *report)
{
    const struct outcome *outcome = report->outcome;
    AUTO_BUF failures = {0};
    if (outcome->failure_count)
        buf_printf(&failures, "%zu aws command%s failed%s.", outcome->failure_count,
                   outcome->failure_count > 1 ? "s" : "",
                   outcome->failure_count > OUTCOME_MAX_LISTED ? "; the first are listed" : "");
    if (report->succeeded || outcome->failure_count > MAX_FAILURES_SHOWN)
        add_line(&report->notes, buf_text(&failures));
    if (outcome->used_fallback_region)
        add_line(&report->notes, "No region is configured, so " REGION_FALLBACK " was used. Pass "
                                 "--region for another.");
    if (outcome->job->had_orphans)
        add_line(&report->notes, "Background processes were still running, and were killed. A "
                                 "script that needs their results must `wait` for them.");
}

struct report report_on(const struct run_context *context, const struct outcome *outcome,
                        const char *spelling_advice)
{
    const struct job_result *job = outcome->job;
    struct report report = {.outcome = outcome, .succeeded = job_succeeded(job)};
    if (job->timed_out) {
        report.exit_code = EXIT_TIMED_OUT;
        buf_printf(&report.what_failed,
                   "Timed out after %ld second%s; everything that it started was killed.",
                   outcome->timeout_seconds, outcome->timeout_seconds > 1 ? "s" : "");
        add_line(&report.hints, "pass a larger `timeout`, or ask for less with filters or "
                                "--max-items. What was already sent to AWS may have taken effect.");
    } else if (job->problem) {
        report.exit_code = 1;
        buf_printf(&report.what_failed, "Stopped: %s.", job->problem);
    }
    add_line(&report.errors, buf_text(&outcome->notices));
    for (size_t i = 0; i < job->pipeline->count; i++)
        add_stage(&report, i);
    add_notes(&report);
    describe_output(&report.output_note, &job->output);

    /* With 2>&1 the reason for a failure is in the output. */
    const struct buf *evidence =
        report.errors.len || report.succeeded ? &report.errors : &job->output.cleaner.text;
    add_line(&report.hints, spelling_advice ? spelling_advice : "");
    if (!report.succeeded || outcome->failure_count)
        hints_add(&report.hints, context->cli->setup, buf_text(evidence),
                  outcome_failed_command(outcome));
    denial_add_hint(&report.hints, context, buf_text(evidence));
    return report;
}

static char *shown_output(const struct capture *output)
{
    return text_format("%s%s", buf_text(&output->cleaner.text),
                       output->truncated ? "\n" CUT_MARK : "");
}

static void add_hints(struct buf *text, const struct report *report)
{
    AUTO_STRV hints = {0};
    strv_add_split(&hints, report->hints.data, "\n");
    STRV_FOREACH (hint, &hints) {
        buf_separate(text, "\n");
        buf_printf(text, "Hint: %s", hint);
    }
}

/* One line for each of the first few. */
static void add_failed_commands(struct buf *text, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->failure_count && i < MAX_FAILURES_SHOWN; i++) {
        const json_t *failure = json_array_get(outcome->failed_commands, i);
        buf_printf(text, "\n  exit %d: %s",
                   (int)json_integer_value(json_object_get(failure, "exit_code")),
                   json_text_or_empty(failure, "command"));
    }
}

json_t *report_result(const struct report *report)
{
    const struct outcome *outcome = report->outcome;
    const struct capture *output = &outcome->job->output;
    AUTO_FREE char *text = shown_output(output);
    json_t *result = json_pack("{ss so}", "status", "success", "output", json_text(text));
    AUTO_BUF note = {0};
    add_line(&note, buf_text(&report->notes));
    if (!outcome->is_script)
        add_failed_commands(&note, outcome);
    add_line(&note, buf_text(&report->output_note));
    add_hints(&note, report);
    if (report->errors.len)
        json_object_set_new(result, "stderr", json_text(report->errors.data));
    if (note.len)
        json_object_set_new(result, "note", json_text(note.data));
    if (output->truncated)
        json_object_set_new(result, "truncated", json_true());
    if (output->path) {
        json_object_set_new(result, "total_bytes", json_integer((json_int_t)output->total_bytes));
        json_object_set_new(result, "output_file", json_text(output->path));
    }
    if (outcome->is_script)
        json_object_set_new(result, "failed_commands",
                            outcome->failure_count ? json_incref(outcome->failed_commands)
                                                   : json_array());
    return result;
}

char *report_remarks(const struct report *report, bool with_output)
{
    const struct outcome *outcome = report->outcome;
    AUTO_FREE char *output = shown_output(&outcome->job->output);
    struct buf text = {0};
    buf_add_text(&text, buf_text(&report->what_failed));
    if (report->errors.len && !report->succeeded)
        add_line(&text, "stderr:");
    add_line(&text, buf_text(&report->errors));
    if (outcome->failure_count)
        add_line(&text, "failed_commands:");
    add_failed_commands(&text, outcome);
    if (with_output && *output) {
        add_line(&text, "Output so far:");
        add_line(&text, output);
        add_line(&text, buf_text(&report->output_note));
    }
    add_line(&text, buf_text(&report->notes));
    add_hints(&text, report);
    return buf_take(&text);
}

void report_free(struct report *report)
{
    buf_free(&report->what_failed);
    buf_free(&report->errors);
    buf_free(&report->notes);
    buf_free(&report->hints);
    buf_free(&report->output_note);
}
