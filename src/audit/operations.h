/* The tally of one run's requests, for its end line.
 *
 * The gateway reports a sealed request, and the plugin an unsealed one, before it is sent:
 * {"request": FACTS}, with the lists that model/arns.h describes. FACTS are the other members of an
 * entry in docs/audit-log.md. If it then fails, the same follows with an "error", and perhaps with
 * "may_have_worked" and "denied". Nothing in a report is trusted to be well formed. */
#pragma once

#include "base/json.h"

/* Reads, changes that were sent and changes that were not may each have OPERATIONS_MAX entries. */
enum { OPERATIONS_MAX = 100, OPERATIONS_KINDS = 3 };

/* A zeroed struct is empty. */
struct operations {
    json_t *entries; /* by their facts */
    size_t entries_of_kind[OPERATIONS_KINDS];
    json_int_t unlisted;
};

void operations_add(struct operations *operations, const json_t *report);
/* Adds the entries to the fields of a log line, and the other requests to its "unlisted_requests".
 * If their ARNs would make the line too long, patterns stand in for more of them. */
void operations_describe(const struct operations *operations, const char *name, json_t *fields);
void operations_free(struct operations *operations);
