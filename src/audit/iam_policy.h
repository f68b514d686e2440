/* An IAM policy that allows what the runs in the audit log used, and nothing else. */
#pragma once

#include "audit/log_reader.h"
#include "base/json.h"

/* Start with a zeroed struct, and set the first two members. */
struct iam_policy {
    const char *profile; /* only its runs; or NULL */
    bool with_denied;    /* also what IAM refused */

    json_t *operations; /* "service operation" -> its actions */
    json_t *resources;  /* action -> the set of its resources */
    struct strv doubts; /* what could not be inferred, as sentences */
    size_t runs_without_operations;
    size_t runs_with_own_keys; /* in variables, which signed in place of the profile's */
};

/* Takes an iam_policy, as a log_reading's `take`. */
void iam_policy_add(void *policy, const struct logged_run *run);
/* The document as a new reference, or NULL if it would allow nothing. It adds the last doubts. */
json_t *iam_policy_finish(struct iam_policy *policy);
void iam_policy_free(struct iam_policy *policy);
