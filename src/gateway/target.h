/* What a request acts on, read from the request itself, for the person who is asked about it. */
#pragma once

#include "gateway/request.h"

/* {"fields": [[NAME, VALUE], ...], "more": COUNT}, with the fields that identify something first.
 * The value is null where the CLI's models mark it as sensitive. All of it is the command's text.
 */
json_t *target_of(const struct request *request);
/* Whether the last part of this ARN stands anywhere in the request. */
bool target_mentions(const struct request *request, const char *arn);
