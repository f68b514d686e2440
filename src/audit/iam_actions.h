/* The IAM actions that an operation needs. Most have the operation's own name, under the service's
 * prefix. iam_services.inc and iam_actions.inc hold the rest, and tests/e2e/test_policy.py holds
 * all of it to a published list of IAM's actions. */
#pragma once

#include "base/strv.h"

/* Adds them, as in s3:GetObject; none if they are not known. `service` is botocore's name. */
void iam_actions_of(const char *service, const char *operation, struct strv *actions);
