/* What to do next, from the findings that the plugin reported about the runs of the CLI. A hint is
 * only advice: whether a command failed never depends on it. */
#pragma once

#include "aws/credentials.h"

/* A command, since the person under `exec` and `doctor` has none of the server's resources. */
#define HINTS_LIST_PROFILES "`aws configure list-profiles` lists the profiles."

struct hint_context {
    const struct credentials *credentials;
    const json_t *findings; /* as in struct run_summary; may be NULL */
    bool is_confined;
    bool is_for_person; /* who has none of the server's tools and resources */
};

/* Adds a line for each kind of cause. Returns whether one of them explains a refusal by the sandbox
 * better than denial.h could. */
bool hints_add(struct buf *hints, const struct hint_context *context);
/* Whether there is a finding with a code that matches one of these fnmatch(3) patterns. */
bool hints_have_finding(const json_t *findings, const char *const *codes);
/* The codes that say that AWS could not be reached, or could not answer just then. */
extern const char *const hints_unreachable_codes[];
