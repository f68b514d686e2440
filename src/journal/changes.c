#include "journal/changes.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "journal/expiry.h"

#define OWN_COLUMNS                                                                                \
    WORDS("name", "title", "why_final", "after", "before", "contents", "source", "copy_from")

static json_t *as_state(json_t *value)
{
    return value ? json_pack("[O]", value) : json_null();
}

static void add_things(struct journal *journal, const struct change *change)
{
    AUTO_FREE char *now = clock_timestamp();
    size_t i;
    json_t *thing;
    json_array_foreach (change->things, i, thing) {
        json_t *details = json_copy(thing);
        for (const char *const *column = OWN_COLUMNS; *column; column++)
            json_object_del(details, *column);
        journal_run(
            journal,
            "INSERT INTO things(change, time, name, title, why_final, details, after, before,"
            " contents, source, copy_from, size)"
            " VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11,"
            " length(CAST(?4 || ?6 AS BLOB)) + length(CAST(ifnull(?7, '') AS BLOB))"
            " + length(CAST(ifnull(?8, '') AS BLOB)) + length(CAST(ifnull(?9, '') AS BLOB)))",
            json_pack(
                "[I s O O O? o o o O? O? O?]", change->id, now, json_object_get(thing, "name"),
                json_object_get(thing, "title"), json_object_get(thing, "why_final"), details,
                as_state(json_object_get(thing, "after")),
                as_state(json_object_get(thing, "before")), json_object_get(thing, "contents"),
                json_object_get(thing, "source"), json_object_get(thing, "copy_from")));
    }
    /* A request that AWS may yet refuse pushes nothing out. */
    if (json_array_size(change->things) && text_equal(change->outcome, CHANGE_DONE))
        expiry_by_size(journal);
}

/* The members of a report that have one of these names. A new reference. */
static json_t *part_of(json_t *report, const char *const *names)
{
    json_t *part = json_object();
    for (; *names; names++)
        json_object_set(part, *names, json_object_get(report, *names));
    return part;
}

static json_t *targets_of(json_t *report)
{
    return part_of(report, WORDS("resources", "sources", "needs"));
}

char *changes_add(struct journal *journal, struct change *change)
{
    const json_t *run = change->run;
    AUTO_FREE char *now = clock_timestamp();
    journal_begin(journal, JOURNAL_WRITE);
    journal_run(journal,
                "INSERT OR IGNORE INTO runs(id, call, time, tool, argv, profile, log)"
                " VALUES(?, ?, ?, ?, ?, ?, ?)",
                json_pack("[s? s? s? s? O? s? s?]", json_text_at(run, "run"),
                          json_text_at(run, "call"), json_text_at(run, "time"),
                          json_text_at(run, "tool"), json_object_get(run, "argv"),
                          json_text_at(run, "profile"), json_text_at(run, "log")));
    change->id = journal_run(
        journal,
        "INSERT INTO changes(run, time, account, facts, targets, outcome, why_final, made_by,"
        " may_move_data) VALUES((SELECT number FROM runs WHERE id = ?), ?, ?, ?, ?, ?, ?, ?, ?)",
        json_pack("[s? s o O? o s o s? b]", json_text_at(run, "run"), now,
                  json_text(change->account), json_object_get(change->report, "request"),
                  targets_of(change->report), change->outcome, json_text(change->why_final),
                  change->made_by, change->may_move_data));
    add_things(journal, change);
    char *problem = journal_end(journal);
    change->id = problem ? 0 : change->id;
    return problem;
}

char *changes_update(struct journal *journal, const struct change *change)
{
    bool has_error = json_object_get(change->report, "error");
    journal_begin(journal, JOURNAL_WRITE);
    /* In a journal that was removed meanwhile, the id may be another change's. */
    AUTO_JSON *known = journal_row(
        journal, "SELECT 1 FROM changes, runs ON run = number WHERE changes.id = ? AND runs.id = ?",
        json_pack("[I s?]", change->id, json_text_at(change->run, "run")));
    if (!known)
        return journal_end(journal);
    journal_run(
        journal,
        "UPDATE changes SET outcome = ?, failure = ?, targets = ?, why_final = ? WHERE id = ?",
        json_pack("[s o o o I]", change->outcome,
                  has_error ? part_of(change->report, WORDS("error", "may_have_worked", "denied"))
                            : json_null(),
                  targets_of(change->report), json_text(change->why_final), change->id));
    journal_run(journal, "DELETE FROM things WHERE change = ?", json_pack("[I]", change->id));
    add_things(journal, change);
    return journal_end(journal);
}

const char *changes_outcome_of_error(const json_t *report)
{
    return json_is_true(json_object_get(report, "may_have_worked")) ? CHANGE_UNKNOWN
                                                                    : CHANGE_FAILED;
}
