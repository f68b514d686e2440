/* Reads the audit log and its rotated files, oldest first, in bounded memory. It joins each run's
 * two lines, and brings together the runs of calls that overlapped. */
#pragma once

#include "base/json_scan.h"

/* The members of a run's two lines, as docs/audit-log.md has them. One that is missing is a zeroed
 * slice. */
struct logged_run {
    /* From either line. In a log that has no `call`, that is the run's own id. */
    struct json_slice time, call, run, tool;
    /* From the start line, which may have been rotated away. */
    struct json_slice argv, profile, access_key_id;
    /* From the end line, which a run lacks while it lasts, and if the server was killed. */
    struct json_slice exit_code, duration_ms, operations, unlisted_requests, own_reads;
    /* Set by journal/merge.h. With `lacks_reads`, the operations are only the run's changes. With
     * `is_only_in_journal`, the audit log has no line for the run. */
    bool lacks_reads, is_only_in_journal;
};

/* Likewise, one entry of a run's `operations`. */
struct logged_operation {
    struct json_slice service, operation, region, access, account, count, error, decision, answer;
    struct json_slice resources, sources, unlisted_resources, host;
    struct json_slice may_have_worked, is_presigned;
    struct json_slice needs, denied, other_resources, other_sources;
};

/* Steps through the entries. `rest` starts as the run's `operations`. */
bool logged_operation_next(struct json_slice *rest, struct logged_operation *operation);
/* Whether it was refused, declined or only rehearsed, so that AWS never saw it. */
bool logged_operation_was_held_back(const struct logged_operation *operation);

struct log_reading {
    const char *path;
    const char *since; /* a time as in the log, or NULL */
    /* Called for each run, from within log_reader_read(). The run is valid until it returns. */
    void (*take)(void *arg, const struct logged_run *run);
    void *arg;
    bool may_be_missing;     /* no file at all is no problem */
    size_t unreadable_lines; /* counted by the reader */
};

/* Returns NULL, or an allocated message. */
char *log_reader_read(struct log_reading *reading);
#define LOG_READER_SINCE_FORMS                                                                     \
    "a span such as 30m, 2h or 7d, a day such as 2026-01-31, today or yesterday"
/* Turns one of those into a time as in the log. Allocated; NULL for any other text. */
char *log_reader_since(const char *text);
