/* The audit log: a JSON line when an `aws` run starts, and one when it ends. docs/audit-log.md
 * gives the format, which later releases must keep.
 *
 * A line that cannot be written at once waits in a queue, so that the event loop never does. A
 * start line gives up after a second, and its command is refused. An end line keeps waiting. */
#pragma once

#include <event2/event.h>

#include "base/json.h"

struct audit;

/* `target` is a path, "stderr" or "off". If it cannot be written and the user did not name it, the
 * lines go to stderr. Otherwise the result is NULL and `*problem` is an allocated message. */
struct audit *audit_open(struct event_base *base, const char *target, bool named_by_user,
                         char **problem);
/* Where the lines go now. */
const char *audit_target(const struct audit *audit);
/* Every entry must have ended. Lines that are still queued get one more second. */
void audit_close(struct audit *audit);

struct audit_facts {
    const char *tool;        /* a literal */
    const char *call;        /* an id that the runs of one call share, or NULL if it is alone */
    const struct strv *argv; /* with its secrets hidden */
    const char *profile;
    const char *access_key_id; /* of keys in variables that sign; or NULL */
    const char *backend;
};

/* One run's place in the log, from its start line to its end line. */
struct audit_entry;
/* With a problem, the line is not in the log and the command must not run. */
typedef void audit_started_fn(void *arg, const char *problem);

/* `started` is called once, from the loop, unless the entry is ended first. */
struct audit_entry *audit_start(struct audit *audit, const struct audit_facts *facts,
                                audit_started_fn *started, void *arg);
/* Its start line and where that goes, as "log", for the journal. It stays the entry's. */
json_t *audit_describe(const struct audit_entry *entry);
/* Counts a request of the run for its end line; operations.h describes the report. Does nothing for
 * NULL. */
void audit_note_request(struct audit_entry *entry, const json_t *report);
/* Adds the end line, or withdraws the start line if that has not been written. Frees the entry and
 * clears the pointer. Does nothing for NULL. */
void audit_end(struct audit_entry **entry, int exit_code);
