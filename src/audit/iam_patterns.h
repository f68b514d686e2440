/* Stands a few patterns, such as arn:aws:s3:::bucket/tmp/ and a star, in for many ARNs.
 *
 * A set is a JSON object whose keys are ARNs or patterns, in a policy's notation. */
#pragma once

#include "base/json.h"

/* Ends the ARN of one version of an S3 object, in the log but not in a policy. */
#define IAM_VERSION_MARK "?versionId"

/* A new sorted list of at most `limit` ARNs and patterns, which is 1 or more, that cover the set.
 * It widens only the fullest folders, and those no further than it has to. */
struct strv iam_patterns_cover(const json_t *set, size_t limit);
/* The length of the start that an ARN shares with all others of its bucket, or of its type in its
 * account. */
size_t iam_patterns_family(const char *arn);
/* The ARN, or if that has more than `max` bytes, a pattern for a folder above it. Allocated. */
char *iam_patterns_shorten(const char *arn, size_t max);
