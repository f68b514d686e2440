/* An IAM policy that allows what the runs in the audit log used, and nothing else. */
#pragma once

#include "audit/log_reader.h"
#include "base/json.h"

/* A zeroed struct, with the choices set. */
struct iam_policy {
    const char *profile; /* only its runs; or NULL */
    bool with_denied;    /* also what IAM refused */

    json_t *operations; /* "service operation" -> its actions */
    json_t *resources;  /* action -> the set of its resources */
    struct strv doubts; /* what could not be inferred, as sentences */
    size_t runs_without_operations;
};

/* Takes an iam_policy, as a log_reading's `take`. */
void iam_policy_add(void *policy, const struct logged_run *run);
/* The document, or NULL if it would allow nothing. It adds the last doubts. */
json_t *iam_policy_finish(struct iam_policy *policy);
void iam_policy_free(struct iam_policy *policy);
