#include "commands/exec/summary.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "journal/history.h"

enum { MAX_OPERATIONS = 8, MAX_REMARKS = 3, SHORT_ID = 8 };

static void add_line(struct buf *text, const char *start, const char *line)
{
    buf_printf(text, "aws-mcp: %s", start);
    utf8_add_visibly(text, line);
    buf_add_char(text, '\n');
}

static void add_counts(struct buf *text, const char *start, json_t *counts)
{
    AUTO_BUF list = {0};
    size_t listed = 0;
    const char *name;
    json_t *count;
    json_object_foreach (counts, name, count) {
        if (json_integer_value(count) <= 0 || ++listed > MAX_OPERATIONS)
            continue;
        buf_printf(&list, "%s%s", list.len ? ", " : "", name);
        if (json_integer_value(count) > 1)
            buf_printf(&list, " x%" JSON_INTEGER_FORMAT, json_integer_value(count));
    }
    if (listed > MAX_OPERATIONS)
        buf_printf(&list, ", and %zu more that `aws-mcp log` lists", listed - MAX_OPERATIONS);
    if (listed)
        add_line(text, start, list.data);
}

/* What follows the first sentence of a refusal is advice for a model. */
static void add_remarks(struct buf *text, const char *start, const struct strv *remarks,
                        bool is_shortened)
{
    for (size_t i = 0; i < remarks->count && i < MAX_REMARKS; i++) {
        const char *remark = remarks->items[i], *end = is_shortened ? strstr(remark, ". ") : NULL;
        AUTO_FREE char *line =
            text_slice(remark, end ? (size_t)(end + 1 - remark) : strlen(remark));
        add_line(text, start, line);
    }
}

/* An agent tries several hosts at each start, so they share a line. */
static void add_notes(struct buf *text, const struct run_group *group)
{
    AUTO_FREE char *hosts = strv_join(&group->closed_hosts, ", ");
    if (*hosts)
        add_line(text, "Not in --tunnels, and so not reached: ", hosts);
    add_remarks(text, "", &group->notes, false);
}

static void add_undo(struct buf *text, const struct app *app, const char *call)
{
    AUTO_FREE char *problem = NULL;
    AUTO_JSON *entry = app->run.journal && !app->journal.why_temporary
                           ? history_summary(app->run.journal, call, &problem)
                           : NULL;
    AUTO_FREE char *id = text_slice(call, SHORT_ID);
    AUTO_FREE char *command = app_own_command(app, WORDS("undo", id));
    AUTO_BUF line = {0};
    buf_add_text(&line, entry     ? json_text_or_empty(entry, "undo")
                        : problem ? problem
                                  : "It cannot be undone, since there is no journal that lasts.");
    if (json_is_true(json_object_get(entry, "can_undo")))
        buf_printf(&line, " Run: %s", command);
    add_line(text, "", line.data);
}

char *exec_summary(const struct app *app, const struct result *result)
{
    const struct outcome *outcome = result->outcome;
    const struct run_group *group = outcome->group;
    const struct stage_result *program = &outcome->stages->stages[0];
    struct buf text = {0};
    /* The program's own stderr does not come here, so this is why it could not start. */
    const char *problem = *program->errors ? program->errors : outcome->stages->problem;
    if (problem)
        add_line(&text, "", problem);
    if (outcome->is_cancelled)
        add_line(&text, "", "The program had stopped its parent, and so was killed.");
    add_counts(&text, "Changed: ", group->changes);
    add_counts(&text, "May have changed: ", group->unsure);
    if (group->change_count > 0)
        add_undo(&text, app, group->id);
    add_counts(&text, "Refused: ", group->refused);
    add_remarks(&text, "  ", &group->refusals, true);
    add_notes(&text, group);
    AUTO_STRV hints = strv_split(result->hints.data, "\n");
    if (program->code || refusals_first_loss(&outcome->refused_files))
        add_remarks(&text, "Hint: ", &hints, false);
    if (outcome->stages->had_orphans)
        add_line(&text, "", "Processes that the program left running were killed.");
    return buf_take(&text);
}
