/* The ARNs of a request to S3, which depend on the kind of bucket and on versions. */
#pragma once

#include "model/arn_template.h"

struct s3_arns {
    struct strv *resources, *sources, *needs;
};

/* Adds to each list what arns.h says of it. */
void arns_s3_add(const struct arn_request *request, const char *operation, struct s3_arns arns);
