/* What a request acts on, read from the request itself, for the person who is asked about it. */
#pragma once

#include "gateway/request.h"

/* A new {"fields": [[NAME, VALUE], ...], "more": COUNT, "scope": [NAME, ...]}. The fields that
 * identify something come first, and `more` counts those that are left out. The scope is the
 * buckets, tables or the like in which it acts, and is missing if that cannot be told. A value is
 * null where the CLI's models mark it as sensitive. Names and values are the command's own text, so
 * whoever shows them must quote. */
json_t *target_of(const struct request *request);
/* Whether the last part of this ARN stands anywhere in the request. */
bool target_mentions(const struct request *request, const char *arn);
