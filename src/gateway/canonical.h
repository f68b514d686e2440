/* The canonical form of a request, which is what AWS's signatures cover. */
#pragma once

#include "net/http_head.h"

/* Allocated. An X-Amz-Signature in the query is left out. S3 takes the path as it stands, and all
 * other services tidied and encoded once more. */
char *canonical_request(const struct http_head *request, const struct strv *signed_headers,
                        const char *payload, bool is_for_s3);
/* Sorts names, or NAME=value entries by name and then by value. */
void canonical_sort(struct strv *entries);
