/* Reads the audit log and its rotated files, oldest first, in bounded memory. It joins each run's
 * two lines, and brings together the runs of calls that overlapped. */
#pragma once

#include "base/json_scan.h"

/* The members of its lines, as docs/audit-log.md has them. One that is missing has no `start`: the
 * first three where the start line has been rotated away, and the last four where there is no end
 * line. `call` is the run's own id in a log that has none. */
struct logged_run {
    struct json_slice argv, profile, access_key_id;
    struct json_slice time, call, run, tool;
    struct json_slice exit_code, duration_ms, operations, unlisted_requests;
};

struct log_reading {
    const char *path;
    const char *since; /* a time as in the log, or NULL */
    /* The run lasts until it returns. */
    void (*take)(void *arg, const struct logged_run *run);
    void *arg;
    size_t unreadable_lines; /* counted by the reader */
};

/* Returns NULL, or an allocated message. */
char *log_reader_read(struct log_reading *reading);
/* The time as in the log that a text such as 90m, 2h, 7d or 2026-01-31 means, or NULL. Allocated.
 */
char *log_reader_since(const char *text);
