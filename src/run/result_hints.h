/* Chooses a result's hints, from those of hints.h, program_hints.h and denial.h. */
#pragma once

#include "run/result.h"

/* Fills in the result's `hints`, once it has its errors and knows whether it has succeeded.
 * `spelling_advice` may be NULL. */
void result_hints_add(struct result *result, const struct denial_context *context,
                      const char *spelling_advice);
