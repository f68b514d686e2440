/* A CloudFormation template for a role that has an IAM policy, in parts that IAM accepts. */
#pragma once

#include "base/json.h"

/* In one managed policy, without white space. */
enum { IAM_MAX_POLICY_LENGTH = 6144 };

/* The length of a policy, or of a part of one, as IAM counts it or a little more. */
size_t iam_template_length_of(const json_t *policy);
/* `policy` is one from iam_policy.h. Returns a new reference. If a role cannot hold the policy, it
 * returns NULL, and `*problem` is an allocated message. */
json_t *iam_template_of(const json_t *policy, char **problem);
