#include "run/result.h"

#include <string.h>
#include <sys/param.h>

#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "catalog/spelling.h"
#include "output/budget.h"
#include "run/hints.h"
#include "run/program_hints.h"

#define CUT_MARK "... (output truncated)"
enum { EXIT_TIMED_OUT = 124, MAX_ERRORS = 20000, MAX_FAILURES_SHOWN = 20 };
/* Stderr gets up to a quarter of a result's size. The failed commands, what failed, the notes and
 * the hints each get up to a tenth. The output gets what they leave, and stderr and what failed get
 * the room that the output does not need. */
enum { ERRORS_SHARE = 4, REMARKS_SHARE = 10, ROUND_A_FAILURE = 60, ROUND_THE_PARTS = 650 };

static void add_line(struct buf *text, const char *line)
{
    if (*line) {
        buf_separate(text, "\n");
        buf_add_text(text, line);
        buf_trim_end(text);
    }
}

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
    add_line(&result->errors, buf_text(&kept));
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
    add_line(&result->notes, buf_text(&note));
    if ((stage->status != STATUS_CUT_SHORT || stage->lost_a_run) &&
        result->errors.len < MAX_ERRORS) {
        AUTO_FREE char *errors = spelling_drop_usage(stage->errors);
        add_errors(result, errors);
    }
}

static void describe_output(struct buf *note, const struct shown *output)
{
    if (!output->path)
        return;
    if (output->losses & SHOWN_IN_PARTS)
        buf_printf(note, "This is the output since the last poll, from line %zu. ",
                   output->lines_before + 1);
    if (output->losses & SHOWN_NOT_TEXT)
        buf_add_text(note, "The output is binary, or not valid UTF-8. ");
    if (output->losses & SHOWN_COMPACTED)
        buf_add_text(note, "The JSON was made compact. ");
    if (output->losses & SHOWN_CUT)
        buf_add_text(note, "The output was cut. ");
    buf_printf(note,
               "All %llu bytes are in %s, which later calls can read with jq, grep, tail or "
               "any other program.",
               (unsigned long long)output->total_bytes, output->path);
}

static void add_rehearsal(struct result *result)
{
    const struct outcome *outcome = result->outcome;
    AUTO_FREE char *summary = plan_summary(outcome->rehearsal);
    AUTO_FREE char *doubts = plan_doubts(outcome->rehearsal);
    buf_add_text(&result->changes, summary);
    add_line(&result->notes,
             "This was a rehearsal: NOTHING WAS CHANGED in AWS, whatever the output "
             "says. Each change got an empty reply that was made up.");
    if (outcome->offers_plan)
        add_line(&result->notes,
                 result->succeeded
                     ? "To carry it out, pass the script and `plan` to aws_cli_script."
                     : "The script failed, perhaps on such a reply, so `plan` has only the changes "
                       "up to there.");
    else if (!outcome->is_cancelled)
        add_line(&result->notes,
                 "There is no plan, since only a sealed server can hold a call to one.");
    add_line(&result->notes, doubts);
}

static void add_notes(struct result *result)
{
    const struct outcome *outcome = result->outcome;
    AUTO_BUF failures = {0};
    if (outcome->failure_count)
        buf_printf(&failures, "%zu aws command%s failed%s.", outcome->failure_count,
                   outcome->failure_count > 1 ? "s" : "",
                   outcome->failure_count > result->listed_failures ? "; the first are listed"
                                                                    : "");
    if (result->succeeded || outcome->failure_count > MAX_FAILURES_SHOWN ||
        outcome->failure_count > result->listed_failures)
        add_line(&result->notes, buf_text(&failures));
    AUTO_FREE char *hidden = strv_join(&outcome->group->hidden, ", ");
    if (*hidden) {
        buf_separate(&result->notes, "\n");
        buf_printf(&result->notes,
                   "These fields may hold secrets, so their values read " HIDDEN_MARK
                   ": %s. aws_cli_script does not hide them.",
                   hidden);
    }
    STRV_FOREACH (advice, &outcome->group->host_advice)
        add_line(&result->notes, advice);
    STRV_FOREACH (note, &outcome->group->notes)
        add_line(&result->notes, note);
    if (text_has_one_of(
            buf_text(&outcome->output.window.text),
            WORDS("X-Amz-Credential=" STAND_IN_PREFIX, "AWSAccessKeyId=" STAND_IN_PREFIX)))
        add_line(&result->notes,
                 "A URL in the output is signed with a stand-in, and is of no use outside this "
                 "server's scripts. `aws s3 presign` and boto3 make real ones.");
    if (outcome->stages->had_orphans)
        add_line(&result->notes, "Background processes were still running, and were killed. A "
                                 "script that needs their results must `wait` for them.");
}

static void add_timeout(struct result *result, const struct denial_scene *scene)
{
    const struct outcome *outcome = result->outcome;
    result->exit_code = EXIT_TIMED_OUT;
    buf_printf(&result->what_failed,
               "Timed out after %ld second%s; everything that it started was stopped.",
               outcome->timeout_seconds, outcome->timeout_seconds > 1 ? "s" : "");
    STRV_FOREACH (cause, &outcome->group->awaited)
        add_line(&result->hints, cause);
    if (outcome->group->awaited.count && !outcome->group->request_count)
        return;
    buf_separate(&result->hints, "\n");
    buf_add_text(&result->hints, outcome->group->is_background
                                     ? "pass a larger `timeout`, "
                                     : "for long work, pass `background: true` and follow it with "
                                       "aws_cli_job. Else pass a larger `timeout`, ");
    buf_add_text(&result->hints, "or ask for less with filters or --max-items. ");
    /* The gateway counts a sealed call's requests. Otherwise any program with a network may
     * send. */
    bool may_have_sent =
        scene->plan->options.is_sealed ? outcome->group->request_count : outcome->any_acted;
    buf_add_text(&result->hints, may_have_sent
                                     ? "What was already sent to AWS may have taken effect."
                                 : scene->sandbox->backend && !scene->tool_policy->network
                                     ? "Nothing was sent to AWS."
                                     : "No aws command had started.");
}

static bool ran_another_program(const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->stages->pipeline->count; i++)
        if (!outcome->safe_lines[i] && outcome->stages->stages[i].status != STATUS_NOT_RUN)
            return true;
    return false;
}

/* Hints come from the CLI's findings first, then from other programs' messages, and from the files
 * that the sandbox refused only if neither explains that. */
static void add_causes(struct result *result, const struct denial_scene *denial)
{
    const struct outcome *outcome = result->outcome;
    /* With 2>&1 the reason for a failure is in the output. */
    const char *errors = buf_text(result->errors.len || result->succeeded || !outcome->mixes_errors
                                      ? &result->errors
                                      : &outcome->output.window.text);
    bool is_confined = denial->sandbox->backend != NULL, ran_others = ran_another_program(outcome);
    bool is_explained =
        hints_add(&result->hints,
                  &(struct hint_scene){&denial->plan->credentials, outcome->findings, is_confined,
                                       .is_for_person = outcome->kind == CALL_EXEC});
    /* What the gateway and the supervisor have seen says more than a program's messages. */
    const struct run_group *group = outcome->group;
    bool may_advise = !result->succeeded || result->errors.len;
    STRV_FOREACH (hint, &group->hints)
        add_line(&result->hints, may_advise ? hint : "");
    bool knows_connections = group->hints.count || group->notes.count || group->host_advice.count;
    is_explained |= knows_connections;
    if (ran_others)
        is_explained |=
            program_hints_add(&result->hints,
                              &(struct program_scene){denial->plan, outcome->findings, is_confined,
                                                      sandbox_proxy_way(denial->sandbox),
                                                      knows_connections || group->refusals.count},
                              errors);
    if (is_explained && !refusals_first_loss(&outcome->refused_files))
        return;
    denial_add_hints(&result->hints, denial, &outcome->refused_files, errors);
    if (hints_have_finding(outcome->findings, WORDS("FileRefused")) ||
        (ran_others && program_hints_suggest_refusal(errors)))
        denial_add_guess(&result->hints, denial);
}

static void add_cancellation(struct result *result)
{
    add_line(&result->notes, "The call was cancelled, and everything that it started was stopped.");
    if (result->outcome->any_acted)
        add_line(&result->notes, "What was already sent to AWS may have taken effect.");
}

/* Takes over the problem, and does nothing for NULL. */
static void add_problem(struct result *result, char *problem)
{
    if (!problem)
        return;
    result->succeeded = false;
    result->exit_code = result->exit_code ? result->exit_code : 1;
    buf_separate(&result->what_failed, "\n");
    buf_printf(&result->what_failed, "Stopped: %s.", problem);
    free(problem);
}

/* Returns what it costs then. */
static size_t abridge(struct buf *text, size_t max_bytes)
{
    AUTO_FREE char *kept = budget_abridge(buf_text(text), max_bytes);
    buf_truncate(text, 0);
    buf_add_text(text, kept);
    return budget_cost(kept);
}

/* Sets how many failed commands are listed, and returns what they cost. */
static size_t list_failures(struct result *result, size_t max_bytes)
{
    size_t cost = 0, i;
    const json_t *failure;
    json_array_foreach (result->outcome->failed_commands, i, failure) {
        size_t more = ROUND_A_FAILURE + budget_cost(json_text_or_empty(failure, "command"));
        if (i && cost + more > max_bytes)
            break;
        cost += more;
        result->listed_failures = i + 1;
    }
    return cost;
}

struct shown_rules result_output_rules(const struct outcome *outcome, size_t room)
{
    /* The path of the file with the whole output appears twice. */
    size_t round =
        ROUND_THE_PARTS + 2 * budget_cost(scratch_path(store_scratch(outcome->output.store)));
    size_t left = room > round ? room - round : 0;
    return (struct shown_rules){outcome->limits_size ? left : SIZE_MAX, outcome->compacts_json};
}

/* What is left of `size` if all the output is shown. */
static size_t spare_room(const struct outcome *outcome, size_t size, size_t used)
{
    size_t room = result_output_rules(outcome, size > used ? size - used : 0).max_bytes;
    size_t wanted = budget_cost(buf_text(&outcome->output.window.text));
    return room > wanted ? room - wanted : 0;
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

struct result result_of(const struct denial_scene *scene, struct outcome *outcome,
                        const char *spelling_advice)
{
    const struct stages_result *ended = outcome->stages;
    struct result result = {.outcome = outcome,
                            .succeeded = stages_succeeded(ended) && !outcome->is_cancelled};
    if (outcome->is_cancelled)
        add_cancellation(&result);
    else if (ended->timed_out)
        add_timeout(&result, scene);
    else
        add_problem(&result, text_copy(ended->problem));
    add_refusals(&result);
    add_loss(&result);
    add_errors(&result, buf_text(&outcome->notices));
    for (size_t i = 0; i < ended->pipeline->count; i++)
        add_stage(&result, i);
    result.exit_code = result.exit_code ? result.exit_code : !result.succeeded;
    size_t size =
        result.succeeded || outcome->is_cancelled ? RESULT_MAX_BYTES : RESULT_MAX_FAILURE_BYTES;
    size = outcome->limits_size ? size : SIZE_MAX;
    size_t used = list_failures(&result, size / REMARKS_SHARE);
    if (outcome->rehearsal)
        add_rehearsal(&result);
    used += abridge(&result.changes, size / REMARKS_SHARE);
    add_notes(&result);
    add_line(&result.hints, spelling_advice ? spelling_advice : "");
    add_causes(&result, scene);
    used +=
        abridge(&result.notes, size / REMARKS_SHARE) + abridge(&result.hints, size / REMARKS_SHARE);
    size_t spare = spare_room(outcome, size, used);
    size_t for_failure = abridge(&result.what_failed, MAX(size / REMARKS_SHARE, spare / 2));
    spare = spare > for_failure ? spare - for_failure : 0;
    used += for_failure + abridge(&result.errors, MAX(size / ERRORS_SHARE, spare));
    add_problem(&result, shown_at_end(&outcome->output,
                                      result_output_rules(outcome, size > used ? size - used : 0),
                                      &result.output));
    describe_output(&result.output_note, &result.output);
    return result;
}

static char *marked_output(const struct result *result)
{
    return text_format("%s%s", result->output.text,
                       result->output.losses & SHOWN_CUT ? "\n" CUT_MARK : "");
}

static void add_hints(struct buf *text, const struct result *result)
{
    AUTO_STRV hints = strv_split(result->hints.data, "\n");
    STRV_FOREACH (hint, &hints) {
        buf_separate(text, "\n");
        buf_printf(text, "Hint: %s", hint);
    }
}

/* One line for each of the first few. */
static void add_failed_commands(struct buf *text, const struct result *result)
{
    for (size_t i = 0; i < result->listed_failures && i < MAX_FAILURES_SHOWN; i++) {
        const json_t *failure = json_array_get(result->outcome->failed_commands, i);
        const char *command = json_text_or_empty(failure, "command");
        if (json_object_get(failure, "never_started"))
            buf_printf(text, "\n  never started: %s", command);
        else
            buf_printf(text, "\n  exit %d: %s",
                       (int)json_integer_value(json_object_get(failure, "exit_code")), command);
    }
}

static json_t *failed_commands(const struct result *result)
{
    json_t *listed = json_array();
    for (size_t i = 0; i < result->listed_failures; i++)
        json_array_append(listed, json_array_get(result->outcome->failed_commands, i));
    return listed;
}

/* Its id, by which it can be undone; or NULL if it has changed nothing. */
static const char *call_of(const struct result *result)
{
    const struct outcome *outcome = result->outcome;
    return outcome->is_in_journal && outcome->group->change_count > 0 ? outcome->group->id : NULL;
}

json_t *result_to_json(const struct result *result)
{
    const struct outcome *outcome = result->outcome;
    const struct shown *output = &result->output;
    AUTO_FREE char *text = marked_output(result);
    json_t *object =
        json_pack("{ss so ss* ss*}", "status", outcome->is_cancelled ? "cancelled" : "success",
                  "output", json_text(text), "outline", output->outline, "call", call_of(result));
    AUTO_BUF note = {0};
    add_line(&note, buf_text(&result->what_failed));
    add_line(&note, buf_text(&result->notes));
    if (outcome->kind != CALL_SCRIPT)
        add_failed_commands(&note, result);
    add_line(&note, buf_text(&result->output_note));
    add_hints(&note, result);
    if (result->errors.len)
        json_object_set_new(object, "stderr", json_text(result->errors.data));
    if (note.len)
        json_object_set_new(object, "note", json_text(note.data));
    if (output->losses & SHOWN_CUT)
        json_object_set_new(object, "truncated", json_true());
    if (output->path) {
        json_object_set_new(object, "total_bytes", json_integer((json_int_t)output->total_bytes));
        json_object_set_new(object, "output_file", json_text(output->path));
    }
    if (outcome->rehearsal)
        json_object_set_new(object, "changes", json_text(buf_text(&result->changes)));
    if (outcome->rehearsal && outcome->offers_plan)
        json_object_set_new(object, "plan", json_string(outcome->rehearsal->id));
    if (outcome->kind == CALL_SCRIPT)
        json_object_set_new(object, "failed_commands", failed_commands(result));
    return object;
}

char *result_remarks(const struct result *result, bool with_output)
{
    const struct outcome *outcome = result->outcome;
    AUTO_FREE char *output = marked_output(result);
    struct buf text = {0};
    buf_add_text(&text, buf_text(&result->what_failed));
    if (result->errors.len && !result->succeeded)
        add_line(&text, "stderr:");
    add_line(&text, buf_text(&result->errors));
    if (outcome->failure_count)
        add_line(&text, "failed_commands:");
    add_failed_commands(&text, result);
    if (with_output && *output) {
        add_line(&text, outcome->kind == CALL_UNDO ? "" : "Output so far:");
        add_line(&text, output);
    }
    if (with_output && result->output.outline) {
        add_line(&text, "Outline:");
        add_line(&text, result->output.outline);
    }
    if (with_output)
        add_line(&text, buf_text(&result->output_note));
    add_line(&text, buf_text(&result->notes));
    if (with_output && call_of(result))
        buf_printf(&text, "\ncall: %s", call_of(result));
    if (outcome->rehearsal)
        buf_printf(&text, "\nchanges: %s", buf_text(&result->changes));
    if (outcome->rehearsal && outcome->offers_plan)
        buf_printf(&text, "\nplan: %s", outcome->rehearsal->id);
    add_hints(&text, result);
    if (outcome->limits_size)
        abridge(&text, RESULT_MAX_FAILURE_BYTES);
    return buf_take(&text);
}

void result_free(struct result *result)
{
    buf_free(&result->what_failed);
    buf_free(&result->errors);
    buf_free(&result->notes);
    buf_free(&result->hints);
    buf_free(&result->changes);
    shown_free(&result->output);
    buf_free(&result->output_note);
}
