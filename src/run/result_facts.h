/* Puts into words what has happened in a call, for the parts of its result. */
#pragma once

#include "run/result.h"

/* Call this first. It sets `succeeded` and `exit_code`, and fills in `what_failed`, `errors` and
 * the notes on single stages. */
void result_facts_add_end(struct result *result);
/* Fills in `changes` and the notes on the whole call, once `listed_failures` is set. */
void result_facts_add_notes(struct result *result);
/* Makes the result a failure for this reason. Takes over `problem`, and does nothing for NULL. */
void result_facts_add_problem(struct result *result, char *problem);
