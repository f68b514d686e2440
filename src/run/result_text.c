#include "run/result_text.h"

#include "base/text.h"
#include "output/budget.h"

#define CUT_MARK "... (output truncated)"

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
    for (size_t i = 0; i < result->listed_failures && i < RESULT_MAX_FAILURES_SHOWN; i++) {
        const json_t *failure = json_array_get(result->outcome->failed_commands, i);
        const char *command = json_text_or_empty(failure, "command");
        if (json_object_get(failure, "never_started"))
            buf_printf(text, "\n  never started: %s", command);
        else
            buf_printf(text, "\n  exit %d: %s", (int)json_integer_at(failure, "exit_code"),
                       command);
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

json_t *result_text_as_json(const struct result *result)
{
    const struct outcome *outcome = result->outcome;
    const struct shown *output = &result->output;
    AUTO_FREE char *text = marked_output(result);
    json_t *object =
        json_pack("{ss so ss* ss*}", "status", outcome->is_cancelled ? "cancelled" : "success",
                  "output", json_text(text), "outline", output->outline, "call", call_of(result));
    AUTO_BUF note = {0};
    buf_add_line(&note, buf_text(&result->what_failed));
    buf_add_line(&note, buf_text(&result->notes));
    if (outcome->kind != CALL_SCRIPT)
        add_failed_commands(&note, result);
    buf_add_line(&note, buf_text(&result->output_note));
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

char *result_text_remarks(const struct result *result, bool with_output)
{
    const struct outcome *outcome = result->outcome;
    AUTO_FREE char *output = marked_output(result);
    AUTO_BUF text = {0};
    buf_add_text(&text, buf_text(&result->what_failed));
    if (result->errors.len && !result->succeeded)
        buf_add_line(&text, "stderr:");
    buf_add_line(&text, buf_text(&result->errors));
    if (outcome->failure_count)
        buf_add_line(&text, "failed_commands:");
    add_failed_commands(&text, result);
    if (with_output && *output) {
        buf_add_line(&text, outcome->kind == CALL_UNDO ? "" : "Output so far:");
        buf_add_line(&text, output);
    }
    if (with_output && result->output.outline) {
        buf_add_line(&text, "Outline:");
        buf_add_line(&text, result->output.outline);
    }
    if (with_output)
        buf_add_line(&text, buf_text(&result->output_note));
    buf_add_line(&text, buf_text(&result->notes));
    if (with_output && call_of(result))
        buf_printf(&text, "\ncall: %s", call_of(result));
    if (outcome->rehearsal)
        buf_printf(&text, "\nchanges: %s", buf_text(&result->changes));
    if (outcome->rehearsal && outcome->offers_plan)
        buf_printf(&text, "\nplan: %s", outcome->rehearsal->id);
    add_hints(&text, result);
    return outcome->limits_size ? budget_abridge(buf_text(&text), RESULT_MAX_FAILURE_BYTES)
                                : buf_take(&text);
}
