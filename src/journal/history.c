#include "journal/history.h"

#include <string.h>

#include "audit/redact.h"
#include "base/mem.h"
#include "base/text.h"
#include "journal/changes.h"

#define TOOK_EFFECT "outcome != '" CHANGE_FAILED "'"
enum { MIN_START = 6 };

static bool is_shown(struct history_filter filter, const json_t *row)
{
    return !filter.shows || filter.shows(filter.arg, json_text_or_empty(row, "profile"));
}

static json_t *command_of(const json_t *run)
{
    AUTO_STRV argv = json_strings(json_object_get(run, "argv"), NULL);
    AUTO_FREE char *line = redact_quote(&argv);
    return json_text(line);
}

/* Its requests that took effect or may have, counted by what a summary tells apart. */
static json_t *groups_of(struct journal *journal, const char *call)
{
    return journal_rows(
        journal,
        "SELECT facts, account, profile, made_by, count(*) AS count, sum(is_final) AS final,"
        " sum(open > 0) AS open, sum(undone > 0) AS undone FROM ("
        "  SELECT changes.id, facts, account, profile, made_by, changes.why_final IS NOT NULL OR"
        "   count(things.why_final) > count(things.why_final || undone_by) AS is_final,"
        "   sum(things.id IS NOT NULL AND things.why_final IS NULL AND undone_by IS NULL) AS open,"
        "   count(undone_by) AS undone"
        "  FROM runs, changes ON run = number LEFT JOIN things ON change = changes.id"
        "  WHERE call = ? AND " TOOK_EFFECT " GROUP BY changes.id)"
        " GROUP BY facts, account, profile, made_by ORDER BY min(id)",
        json_pack("[s]", call));
}

struct tally {
    json_int_t final, open, undone;
    struct strv makers;
};

static json_t *sentence_of(const struct tally *tally)
{
    AUTO_BUF text = {0};
    if (tally->open)
        buf_add_text(&text, tally->final ? "Part of it can be undone." : "It can be undone.");
    else if (tally->undone)
        buf_add_text(&text, tally->final ? "It has been undone, as far as it can be."
                                         : "It has been undone.");
    else
        buf_add_text(&text, tally->final ? "It cannot be undone." : "There is nothing to undo.");
    STRV_FOREACH (maker, &tally->makers)
        buf_printf(&text, " " HISTORY_OWN_STATE, maker);
    return json_text(text.data);
}

static void add_group(json_t *changes, const json_t *group)
{
    const json_t *facts = json_object_get(group, "facts");
    const char *account = json_text_at(group, "account");
    AUTO_FREE char *name =
        text_format("%s %s in %s%s, %s", json_text_or_empty(facts, "service"),
                    json_text_or_empty(facts, "operation"), account ? "" : "profile ",
                    account ? account : json_text_or_empty(group, "profile"),
                    json_text_or_empty(facts, "region"));
    json_object_set_new(
        changes, name,
        json_integer(json_integer_at(changes, name) + json_integer_at(group, "count")));
}

/* `run` is its first one that is shown. */
static json_t *summary_of(struct journal *journal, struct history_filter filter, const char *call,
                          const json_t *run)
{
    AUTO_JSON *groups = groups_of(journal, call);
    AUTO_JSON *undo =
        journal_row(journal, "SELECT target FROM undos WHERE call = ?", json_pack("[s]", call));
    json_t *changes = json_object(), *group;
    struct tally tally = {0};
    size_t i;
    json_array_foreach (groups, i, group) {
        if (!is_shown(filter, group))
            continue;
        add_group(changes, group);
        tally.final += json_integer_at(group, "final");
        tally.open += json_integer_at(group, "open");
        tally.undone += json_integer_at(group, "undone");
        if (json_text_at(group, "made_by"))
            strv_add_unique(&tally.makers, json_text_at(group, "made_by"));
    }
    json_t *summary = json_pack(
        "{ss ss ss so so so sb ss*}", "call", call, "time", json_text_or_empty(run, "time"), "tool",
        json_text_or_empty(run, "tool"), "command", command_of(run), "changes", changes, "undo",
        sentence_of(&tally), "can_undo", tally.open > 0, "undoes", json_text_at(undo, "target"));
    strv_free(&tally.makers);
    return summary;
}

/* The call's first run that is shown and has changed something; or NULL. */
static json_t *first_run(struct journal *journal, struct history_filter filter, const char *call)
{
    AUTO_JSON *runs = journal_rows(
        journal,
        "SELECT time, tool, argv, profile, min(number) FROM runs WHERE call = ? AND EXISTS"
        " (SELECT 1 FROM changes WHERE run = number AND " TOOK_EFFECT ")"
        " GROUP BY profile ORDER BY min(number)",
        json_pack("[s]", call));
    size_t i;
    json_t *run;
    json_array_foreach (runs, i, run)
        if (is_shown(filter, run))
            return json_incref(run);
    return NULL;
}

/* By their last change, newest first. */
static struct strv latest_calls(struct journal *journal, struct history_filter filter, size_t max)
{
    struct strv calls = {0};
    sqlite3_stmt *changes = journal_select(
        journal,
        "SELECT call, ifnull(profile, '') FROM changes CROSS JOIN runs ON run = number"
        " WHERE changes.time >= ? AND " TOOK_EFFECT " ORDER BY changes.id DESC",
        json_pack("[s]", filter.since ? filter.since : ""));
    while (calls.count < max && journal_step(journal, changes))
        if (!filter.shows ||
            filter.shows(filter.arg, (const char *)sqlite3_column_text(changes, 1)))
            strv_add_unique(&calls, (const char *)sqlite3_column_text(changes, 0));
    sqlite3_reset(changes);
    return calls;
}

json_t *history_calls(struct journal *journal, struct history_filter filter, size_t max,
                      char **problem)
{
    journal_begin(journal, JOURNAL_READ);
    AUTO_STRV calls = latest_calls(journal, filter, max);
    json_t *list = json_array();
    STRV_FOREACH (call, &calls) {
        AUTO_JSON *run = first_run(journal, filter, call);
        json_array_append_new(list, summary_of(journal, filter, call, run));
    }
    *problem = journal_end(journal);
    return list;
}

/* A line for each of its things, and for what else undo cannot do. */
static json_t *undoing_of(struct journal *journal, const json_t *change)
{
    json_t *lines = json_array(), *thing;
    AUTO_JSON *things = journal_rows(
        journal, "SELECT title, why_final, undone_by FROM things WHERE change = ? ORDER BY id",
        json_pack("[O]", json_object_get(change, "id")));
    size_t i;
    json_array_foreach (things, i, thing) {
        const char *title = json_text_or_empty(thing, "title");
        const char *why = json_text_at(thing, "why_final");
        json_array_append_new(lines, json_text_at(thing, "undone_by")
                                         ? json_sprintf("has put back %s", title)
                                     : why ? json_sprintf("cannot put back %s: %s", title, why)
                                           : json_sprintf("can put back %s", title));
    }
    if (json_text_at(change, "why_final"))
        json_array_append_new(
            lines, json_sprintf("cannot take it back: %s", json_text_at(change, "why_final")));
    return lines;
}

static json_t *detail_of(struct journal *journal, const json_t *change)
{
    const json_t *facts = json_object_get(change, "facts");
    json_t *detail = json_pack("{so so so ss}", "operation",
                               json_sprintf("%s %s", json_text_or_empty(facts, "service"),
                                            json_text_or_empty(facts, "operation")),
                               "command", command_of(change), "undo", undoing_of(journal, change),
                               "region", json_text_or_empty(facts, "region"));
    for (const char *const *key = WORDS("time", "profile", "account", "outcome"); *key; key++)
        json_object_set(detail, *key, json_object_get(change, *key));
    json_object_set(detail, "error", json_object_get(json_object_get(change, "failure"), "error"));
    json_object_set(detail, "targets",
                    json_object_get(json_object_get(change, "targets"), "resources"));
    return detail;
}

static char *no_such_call(void)
{
    return text_copy("the journal has no such call that changed something. `aws-mcp log --changes` "
                     "and aws_cli_history list them");
}

json_t *history_summary(struct journal *journal, const char *call, char **problem)
{
    struct history_filter all = {0};
    journal_begin(journal, JOURNAL_READ);
    AUTO_JSON *run = first_run(journal, all, call);
    AUTO_JSON *summary = summary_of(journal, all, call, run);
    *problem = journal_end(journal);
    return *problem ? NULL : json_incref(summary);
}

json_t *history_call(struct journal *journal, struct history_filter filter, const char *call,
                     char **problem)
{
    journal_begin(journal, JOURNAL_READ);
    AUTO_JSON *run = first_run(journal, filter, call);
    AUTO_JSON *summary = summary_of(journal, filter, call, run);
    AUTO_JSON *changes = journal_rows(
        journal,
        "SELECT changes.id, changes.time, argv, profile, account, facts, failure, targets, outcome,"
        " why_final FROM runs, changes ON run = number WHERE call = ? ORDER BY changes.id",
        json_pack("[s]", call));
    json_t *details = json_array(), *change;
    size_t i;
    json_array_foreach (changes, i, change)
        if (is_shown(filter, change))
            json_array_append_new(details, detail_of(journal, change));
    json_object_set_new(summary, "details", details);
    *problem = journal_end(journal);
    *problem = *problem || run ? *problem : no_such_call();
    return *problem ? NULL : json_incref(summary);
}

static struct strv last_call(struct journal *journal, struct history_filter filter)
{
    AUTO_STRV calls = latest_calls(journal, filter, 1);
    AUTO_JSON *undo =
        journal_row(journal, "SELECT target FROM undos WHERE call = ? AND NOT is_finished",
                    json_pack("[s]", strv_at(&calls, 0)));
    return strv_of(undo ? WORDS(json_text_at(undo, "target")) : strv_items(&calls));
}

static struct strv calls_that_start(struct journal *journal, struct history_filter filter,
                                    const char *start)
{
    struct strv calls = {0};
    if (strlen(start) < MIN_START || !text_is_word(start, ""))
        return calls;
    AUTO_JSON *rows = journal_rows(
        journal, "SELECT DISTINCT call FROM runs WHERE call >= ?1 AND call < ?1 || '~' LIMIT 2",
        json_pack("[s]", start));
    AUTO_STRV found = json_strings(rows, "call");
    STRV_FOREACH (call, &found) {
        AUTO_JSON *run = first_run(journal, filter, call);
        strv_add_all(&calls, WORDS(run ? call : NULL));
    }
    return calls;
}

char *history_find(struct journal *journal, struct history_filter filter, const char *start,
                   char **problem)
{
    journal_begin(journal, JOURNAL_READ);
    AUTO_STRV calls = start ? calls_that_start(journal, filter, start) : last_call(journal, filter);
    *problem = journal_end(journal);
    if (!*problem && calls.count > 1)
        *problem = text_copy("several calls have an id that starts so, so give more of it");
    else if (!*problem && !calls.count)
        *problem = start ? no_such_call() : text_copy("the journal has no change");
    return *problem ? NULL : text_copy(strv_at(&calls, 0));
}

bool history_shows_all(struct journal *journal, struct history_filter filter, const char *call)
{
    journal_begin(journal, JOURNAL_READ);
    AUTO_JSON *runs = journal_rows(journal, "SELECT DISTINCT profile FROM runs WHERE call = ?",
                                   json_pack("[s]", call));
    AUTO_FREE char *problem = journal_end(journal);
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (!is_shown(filter, json_array_get(runs, i)))
            return false;
    return !problem;
}
