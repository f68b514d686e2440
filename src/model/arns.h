/* The ARNs of what a request acts on, for the audit log and so for `aws-mcp policy`. */
#pragma once

#include "base/json.h"

/* The partition that a region is in, such as "aws-cn". */
const char *arns_partition(const char *region);
/* Whether any parameters could give this operation an ARN. */
bool arns_are_known(const char *service, const char *operation);
/* Adds "resources", and for a copy "sources", to a report whose "request" has the service,
 * operation, region and account. Nothing in either argument has to be well formed. */
void arns_add(json_t *report, const json_t *parameters);
