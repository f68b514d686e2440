/* The answers that a question offers, and which other requests each of them covers. The facts are
 * those of consent.h. */
#pragma once

#include "base/json.h"

/* Each answer with its label, as a new reference. The first is "no". With NULL, for a plan. The
 * labels speak of a call, or with `is_exec` of the program that `aws-mcp exec` runs. */
json_t *choices_for(const json_t *facts, bool is_exec);
/* A text that is the same for all requests which this answer to one of them covers. Allocated. NULL
 * if no such answer covers the request. */
char *choices_cover(const json_t *facts, const char *answer);
/* Likewise for the requests which this answer to that request covers. */
char *choices_grant(const json_t *facts, const char *answer);
