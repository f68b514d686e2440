/* The two forms in which a result is given out. */
#pragma once

#include "run/result.h"

/* The structured result of a success, or of a cancelled call, as a new reference. */
json_t *result_text_as_json(const struct result *result);
/* What failed, stderr, notes and hints, as one allocated text. */
char *result_text_remarks(const struct result *result, bool with_output);
