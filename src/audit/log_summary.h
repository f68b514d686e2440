/* `aws-mcp log --summary`. It adds the runs up, and gives a line to each kind of request that is
 * not a read. */
#pragma once

#include "audit/log_reader.h"
#include "base/json.h"

/* A zeroed struct is empty. */
struct log_summary {
    json_t *lines; /* by what they count */
    json_t *calls; /* the ids of those that changed something, as keys */
    size_t runs, reads, runs_unknown;
};

void log_summary_add(struct log_summary *summary, const struct logged_run *run);
void log_summary_write(const struct log_summary *summary, bool as_json, struct buf *out);
void log_summary_free(struct log_summary *summary);
