/* The ARNs of what a request acts on, for the audit log and so for `aws-mcp policy`.
 *
 *   arn_table.c      each operation's templates
 *   arn_template.c   fills one with a request's parameters
 *   arns_s3.c        buckets and objects
 *   arns_denied.c    reads an error from AWS
 *
 * Any thread may call these functions. */
#pragma once

#include "base/json.h"

/* The partition that a region is in, such as "aws-cn". */
const char *arns_partition(const char *region);
/* Whether any parameters could give this operation an ARN, or a further action. */
bool arns_are_known(const char *service, const char *operation);
/* Adds these lists, unless they would be empty, to a report whose "request" has the service,
 * operation, region and account. Nothing in either argument has to be well formed.
 *
 *   "resources"   every resource that the parameters name, and after them a wildcard for each other
 *                 type that IAM may ask about. There is no list if the parameters name none
 *   "sources"     what a copy in S3 reads
 *   "needs"       further actions, each as "ACTION" for those resources, or as "ACTION ARN"
 *   "denied"      what arns_denied() finds in the report's "message" */
void arns_add(json_t *report, const json_t *parameters);
/* The action that an error's body or message says was denied, as a list in the form of "needs". A
 * new reference, or NULL if it names none or is NULL. */
json_t *arns_denied(const char *error_body);
