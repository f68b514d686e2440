#include "audit/log_summary.h"

#include "audit/log_outcome.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"

static const char *const fields[] = {"service", "operation", "profile", "account", "region"};

static void add_entry(struct log_summary *summary, const struct logged_run *run,
                      const struct logged_operation *entry, enum log_outcome outcome)
{
    const struct json_slice values[COUNT_OF(fields)] = {
        entry->service, entry->operation, run->profile, entry->account, entry->region};
    AUTO_BUF key = {0};
    buf_add_char(&key, (char)('A' + outcome));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_scan_copy(&key, values[i]);
    json_t *line = json_object_get(summary->lines, key.data);
    if (!line) {
        AUTO_FREE char *word = text_lowered(log_outcome_names[outcome]);
        line = json_pack("{ss si}", "outcome", word, "count", 0);
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            AUTO_FREE char *text = json_scan_text(values[i]);
            json_object_set_new(line, fields[i], text ? json_text(text) : NULL);
        }
        json_object_set_new_nocheck(summary->lines, key.data, line);
    }
    json_t *count = json_object_get(line, "count");
    json_integer_set(count, json_integer_value(count) + json_scan_number(entry->count));
}

void log_summary_add(struct log_summary *summary, const struct logged_run *run)
{
    if (!summary->runs++) {
        summary->lines = json_object();
        summary->calls = json_object();
    }
    summary->runs_unknown += !run->operations.start || run->unlisted_requests.start;
    bool has_changed = false;
    struct logged_operation entry;
    for (struct json_slice rest = run->operations; logged_operation_next(&rest, &entry);) {
        enum log_outcome outcome = log_outcome_of(&entry);
        has_changed |= outcome <= LOG_URL_GIVEN;
        if (json_scan_is(entry.access, "read") && !logged_operation_was_held_back(&entry))
            summary->reads += (size_t)json_scan_number(entry.count);
        else
            add_entry(summary, run, &entry, outcome);
    }
    AUTO_FREE char *call = has_changed ? json_scan_text(run->call) : NULL;
    if (call)
        json_object_set_new(summary->calls, call, json_true());
}

/* The gravest first. A new reference. */
static json_t *in_order(json_t *lines)
{
    json_t *list = json_array(), *line;
    const char *key;
    for (int outcome = 0; outcome <= LOG_OK; outcome++)
        json_object_foreach (lines, key, line)
            if (key[0] == 'A' + outcome)
                json_array_append(list, line);
    return list;
}

static void write_line(const json_t *line, struct buf *out)
{
    buf_printf(out, "%8lld  %-16s", json_integer_at(line, "count"),
               json_text_or_empty(line, "outcome"));
    static const char *const before[COUNT_OF(fields)] = {"  ", " ", "  [", "  ", "  "};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!*json_text_or_empty(line, fields[i]))
            continue;
        buf_add_text(out, before[i]);
        utf8_add_visibly(out, json_text_or_empty(line, fields[i]));
        buf_add_text(out, text_ends(before[i], "[") ? "]" : "");
    }
    buf_add_char(out, '\n');
}

void log_summary_write(const struct log_summary *summary, bool as_json, struct buf *out)
{
    AUTO_JSON *lines = in_order(summary->lines);
    size_t calls = json_object_size(summary->calls);
    if (as_json) {
        AUTO_JSON *all =
            json_pack("{sI sI sI sI sO}", "runs", (json_int_t)summary->runs, "changing_calls",
                      (json_int_t)calls, "reads", (json_int_t)summary->reads, "incomplete_runs",
                      (json_int_t)summary->runs_unknown, "requests", lines);
        json_write_line(out, all);
        return;
    }
    buf_printf(out, "Commands: %zu. Reads: %zu. Calls that changed something: %zu.\n",
               summary->runs, summary->reads, calls);
    for (size_t i = 0; i < json_array_size(lines); i++)
        write_line(json_array_get(lines, i), out);
    if (summary->runs_unknown)
        buf_printf(out, "The log does not say all that %zu of the commands asked of AWS.\n",
                   summary->runs_unknown);
}

void log_summary_free(struct log_summary *summary)
{
    json_decref(summary->lines);
    json_decref(summary->calls);
}
