/* How `aws-mcp log` shows a run. Text from commands is escaped, so none of it can act on a terminal
 * or pass for another line. */
#pragma once

#include "audit/log_reader.h"

/* Start with a zeroed struct, and set the choices in its first two lines. */
struct log_view {
    bool only_changes, only_failed, as_json, in_colour;
    const char *profile; /* or NULL for all */
    struct buf last_call;
    size_t shown;
};

/* Whether the run passes the filters among those choices. */
bool log_view_wants(const struct log_view *view, const struct logged_run *run);
/* Adds the run to `out`, if it passes them. */
void log_view_add(struct log_view *view, const struct logged_run *run, struct buf *out);
void log_view_free(struct log_view *view);
