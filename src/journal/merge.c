/* Runs that the log lacks are handed over in their place in time: those that were rotated out
 * before its first run, and any others after its last. */
#include "journal/merge.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "journal/changes.h"

static const char *const lists[] = {"resources", "sources", "needs"};

/* The changes of a run that have the same facts, which are one entry of the log. */
struct entry {
    char *facts; /* the start of a JSON object */
    size_t count;
    struct buf items[COUNT_OF(lists)];
    bool lacks_resources;
};

struct merge {
    struct journal *journal;
    struct log_reading *reading;
    struct buf taken; /* a byte for each run's number, which is set once its changes are out */
    bool has_begun;
    struct entry *entries;
    size_t count;
};

static const char *text_in(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static struct json_slice slice_of(const char *text)
{
    struct json_slice value = {0};
    return json_scan_value((struct json_slice){text, text + strlen(text)}, &value)
               ? value
               : (struct json_slice){0};
}

/* What lies between the brackets or braces. */
static void add_inside(struct buf *out, struct json_slice value)
{
    if (value.end - value.start > 2) {
        buf_separate(out, ",");
        buf_add(out, value.start + 1, (size_t)(value.end - value.start - 2));
    }
}

static struct entry *entry_for(struct merge *merge, const char *facts)
{
    for (size_t i = merge->count; i-- > 0;)
        if (text_equal(merge->entries[i].facts, facts))
            return &merge->entries[i];
    merge->entries = mem_resize(merge->entries, merge->count + 1, sizeof *merge->entries);
    merge->entries[merge->count] = (struct entry){text_copy(facts)};
    return &merge->entries[merge->count++];
}

static void add_change(struct merge *merge, sqlite3_stmt *row)
{
    AUTO_BUF facts = {0};
    add_inside(&facts, slice_of(text_in(row, 1)));
    if (*text_in(row, 2))
        add_inside(&facts, slice_of(text_in(row, 2)));
    else if (text_equal(text_in(row, 3), CHANGE_UNKNOWN))
        buf_add_text(&facts, ",\"error\":\"NoAnswer\",\"may_have_worked\":true");
    struct entry *entry = entry_for(merge, buf_text(&facts));
    struct json_slice items[COUNT_OF(lists)] = {0};
    json_scan_members(slice_of(text_in(row, 4)), (struct json_member[]){{lists[0], &items[0]},
                                                                        {lists[1], &items[1]},
                                                                        {lists[2], &items[2]},
                                                                        {0}});
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        add_inside(&entry->items[i], items[i]);
    entry->lacks_resources |= !items[0].start;
    entry->count++;
}

static void write_entries(struct merge *merge, struct buf *out)
{
    for (struct entry *entry = merge->entries; merge->count; merge->count--, entry++) {
        buf_printf(out, "%s{%s,\"count\":%zu", out->len > 1 ? "," : "", entry->facts, entry->count);
        if (entry->lacks_resources && entry->items[0].len)
            buf_add_text(&entry->items[0], ",\"*\"");
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            if (entry->items[i].len)
                buf_printf(out, ",\"%s\":[%s]", lists[i], entry->items[i].data);
            buf_free(&entry->items[i]);
        }
        buf_add_char(out, '}');
        free(entry->facts);
    }
}

static char *mark_of(struct merge *merge, sqlite3_int64 number)
{
    while (merge->taken.len <= (size_t)number)
        buf_add_char(&merge->taken, 0);
    return &merge->taken.data[number];
}

/* Gathers the changes of the run, unless they are out already. False if the journal lacks it. */
static bool gather(struct merge *merge, struct json_slice run)
{
    AUTO_FREE char *id = json_scan_text(run);
    sqlite3_stmt *rows = journal_select(
        merge->journal,
        "SELECT number, facts, failure, outcome, targets FROM runs, changes ON run = number"
        " WHERE runs.id = ? ORDER BY changes.id",
        json_pack("[s?]", id));
    char *is_taken = NULL;
    while (journal_step(merge->journal, rows)) {
        is_taken = is_taken ? is_taken : mark_of(merge, sqlite3_column_int64(rows, 0));
        if (!*is_taken)
            add_change(merge, rows);
    }
    if (is_taken)
        *is_taken = true;
    return is_taken;
}

/* Adds the entries of the log that the journal has not, and returns whether there are others. */
static bool add_own_entries(const struct logged_run *run, struct buf *out)
{
    bool has_changes = false;
    for (struct json_slice rest = run->operations, at = rest, entry;
         json_scan_next(&rest, NULL, &entry);) {
        struct logged_operation facts;
        logged_operation_next(&at, &facts);
        if (json_scan_is(facts.access, "write") && !logged_operation_was_held_back(&facts)) {
            has_changes = true;
        } else {
            buf_add_text(out, out->len > 1 ? "," : "");
            json_scan_copy(out, entry);
        }
    }
    return has_changes;
}

static void hand_over(struct merge *merge, struct logged_run run)
{
    AUTO_BUF operations = {0};
    buf_add_char(&operations, '[');
    bool may_have_changes =
        add_own_entries(&run, &operations) || !run.operations.start || run.unlisted_requests.start;
    if (may_have_changes && gather(merge, run.run)) {
        write_entries(merge, &operations);
        buf_add_char(&operations, ']');
        run.lacks_reads = !run.operations.start;
        run.operations = (struct json_slice){operations.data, operations.data + operations.len};
    }
    merge->reading->take(merge->reading->arg, &run);
}

/* Those of the journal's runs that started before this time, and are not out yet. */
static void hand_over_missing(struct merge *merge, const char *until)
{
    const struct log_reading *reading = merge->reading;
    sqlite3_stmt *rows =
        journal_select(merge->journal,
                       "SELECT number, time, call, id, tool, profile, argv FROM runs"
                       " WHERE time >= ? AND time < ? AND log IN (?, 'stderr') ORDER BY time",
                       json_pack("[s s o]", reading->since ? reading->since : "", until,
                                 json_text(reading->path)));
    while (journal_step(merge->journal, rows)) {
        if (*mark_of(merge, sqlite3_column_int64(rows, 0)))
            continue;
        AUTO_JSON *fields = json_array();
        for (int i = 1; i < sqlite3_column_count(rows) - 1; i++)
            json_array_append_new(fields, json_text(text_in(rows, i)));
        AUTO_BUF text = {0};
        json_write(&text, fields);
        struct logged_run run = {.argv = slice_of(text_in(rows, 6)), .is_only_in_journal = true};
        struct json_slice rest = {text.data, text.data + text.len};
        struct json_slice *slices[] = {&run.time, &run.call, &run.run, &run.tool, &run.profile};
        for (size_t i = 0; i < COUNT_OF(slices); i++)
            json_scan_next(&rest, NULL, slices[i]);
        hand_over(merge, run);
    }
}

static void take_logged(void *arg, const struct logged_run *run)
{
    struct merge *merge = arg;
    AUTO_FREE char *time = merge->has_begun ? NULL : json_scan_text(run->time);
    if (time)
        hand_over_missing(merge, time);
    merge->has_begun = true;
    hand_over(merge, *run);
}

char *merge_read(struct journal *journal, struct log_reading *reading)
{
    struct merge merge = {journal, reading};
    struct log_reading of_log = {reading->path, reading->since, take_logged, &merge,
                                 .may_be_missing = journal_exists(journal)};
    journal_begin(journal, JOURNAL_READ);
    /* The runs' ids are random, so their whole index is wanted in memory. */
    journal_run(journal, "PRAGMA cache_size = -8192", NULL);
    char *problem = log_reader_read(&of_log);
    hand_over_missing(&merge, "~");
    char *of_journal = journal_end(journal);
    reading->unreadable_lines = of_log.unreadable_lines;
    free(merge.entries);
    buf_free(&merge.taken);
    if (problem)
        free(of_journal);
    return problem ? problem : of_journal;
}
