#include "journal/saved.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "journal/changes.h"

/* From a row of the table to a thing. */
static void unpack(json_t *row)
{
    json_object_update_missing(row, json_object_get(row, "details"));
    json_object_del(row, "details");
    for (const char *const *key = WORDS("before", "after"); row && *key; key++)
        json_object_set(row, *key, json_array_get(json_object_get(row, *key), 0));
}

/* Each of these two runs one statement as a transaction, and takes over `values`. */

static json_t *read_rows(struct journal *journal, const char *sql, json_t *values, char **problem)
{
    journal_begin(journal, JOURNAL_READ);
    json_t *rows = journal_rows(journal, sql, values);
    *problem = journal_end(journal);
    return rows;
}

static char *write_row(struct journal *journal, const char *sql, json_t *values)
{
    journal_begin(journal, JOURNAL_WRITE);
    journal_run(journal, sql, values);
    return journal_end(journal);
}

/* The first row of read_rows() as a thing; or NULL. */
static json_t *read_thing(struct journal *journal, const char *sql, json_t *values, char **problem)
{
    AUTO_JSON *rows = read_rows(journal, sql, values, problem);
    unpack(json_array_get(rows, 0));
    return json_incref(json_array_get(rows, 0));
}

json_t *saved_changes(struct journal *journal, const char *call, char **problem)
{
    journal_begin(journal, JOURNAL_READ);
    json_t *changes =
        journal_rows(journal,
                     "SELECT changes.id, facts, targets, outcome, why_final, made_by, may_move_data"
                     " FROM runs, changes ON run = number"
                     " WHERE call = ? AND outcome != '" CHANGE_FAILED "' ORDER BY changes.id",
                     json_pack("[s]", call));
    size_t i, j;
    json_t *change, *thing;
    json_array_foreach (changes, i, change) {
        json_t *things =
            journal_rows(journal,
                         "SELECT id, name, title, why_final, undone_by, source, copy_from, details,"
                         " after, before FROM things WHERE change = ? ORDER BY id",
                         json_pack("[O]", json_object_get(change, "id")));
        json_array_foreach (things, j, thing)
            unpack(thing);
        json_object_set_new(change, "things", things);
    }
    *problem = journal_end(journal);
    return changes;
}

json_t *saved_contents(struct journal *journal, json_int_t thing, char **problem)
{
    AUTO_JSON *row = read_thing(journal, "SELECT contents FROM things WHERE id = ?",
                                json_pack("[I]", thing), problem);
    return json_incref(json_object_get(row, "contents"));
}

json_t *saved_losses(struct journal *journal, const char *name, json_int_t change, char **problem)
{
    return read_rows(
        journal,
        "SELECT things.id, things.why_final FROM things CROSS JOIN changes ON change = changes.id"
        " CROSS JOIN runs ON run = number WHERE name = ? AND change > ?"
        " AND ifnull(things.why_final, copy_from) IS NOT NULL AND undone_by IS NULL"
        " AND call NOT IN (SELECT call FROM undos)",
        json_pack("[s I]", name, change), problem);
}

json_t *saved_copy_of(struct journal *journal, const char *name, json_int_t change, char **problem)
{
    return read_thing(
        journal,
        "SELECT call, details, after FROM things CROSS JOIN changes ON change = changes.id"
        " CROSS JOIN runs ON run = number WHERE source = ?1 AND name != ?1 AND undone_by IS NULL"
        " AND change > (SELECT ifnull(max(change), 0) FROM things WHERE name = ?1 AND change < ?2)"
        " ORDER BY things.id DESC LIMIT 1",
        json_pack("[s I]", name, change), problem);
}

json_t *saved_previous(struct journal *journal, const char *name, json_int_t thing, char **problem)
{
    return read_thing(
        journal, "SELECT id, after FROM things WHERE name = ? AND id < ? ORDER BY id DESC LIMIT 1",
        json_pack("[s I]", name, thing), problem);
}

bool saved_has_later(struct journal *journal, const char *name, json_int_t thing)
{
    AUTO_FREE char *problem = NULL;
    AUTO_JSON *row = read_thing(journal, "SELECT 1 FROM things WHERE name = ? AND id > ? LIMIT 1",
                                json_pack("[s I]", name, thing), &problem);
    return row;
}

char *saved_note_undo(struct journal *journal, const char *undo, const char *target,
                      bool is_finished)
{
    AUTO_FREE char *now = clock_timestamp();
    return write_row(journal, "INSERT OR REPLACE INTO undos VALUES(?, ?, ?, ?)",
                     json_pack("[s s s b]", undo, now, target, is_finished));
}

char *saved_note_undone(struct journal *journal, const char *undo, const json_t *ids,
                        const char *name, bool was_back)
{
    journal_begin(journal, JOURNAL_WRITE);
    /* If an undo is undone, what that had put back is changed again. */
    journal_run(journal,
                "UPDATE things SET undone_by = NULL"
                " WHERE name = ? AND undone_by IN ((SELECT target FROM undos WHERE call = ?), ?)",
                json_pack("[s s s?]", name, undo, was_back ? NULL : SAVED_BY_NO_UNDO));
    for (size_t i = 0; i < json_array_size(ids); i++)
        journal_run(journal, "UPDATE things SET undone_by = ? WHERE id = ?",
                    json_pack("[s O]", was_back ? SAVED_BY_NO_UNDO : undo, json_array_get(ids, i)));
    return journal_end(journal);
}

char *saved_replace_after(struct journal *journal, json_int_t thing, json_t *after)
{
    return write_row(journal, "UPDATE things SET after = ? WHERE id = ?",
                     json_pack("[[O] I]", after, thing));
}
