/* Recognises the files that the sandbox may have refused. The kernel gives no word of it, so this
 * compares the command's complaints with the policy. */
#pragma once

#include "aws/launch_plan.h"
#include "sandbox/backend.h"

/* Where the command ran. */
struct denial_scene {
    const struct sandbox_backend *backend; /* NULL when unconfined */
    const struct launch_plan *plan;
    const struct sandbox_policy *tool_policy;
};

/* If `errors` suggest such a refusal: an allocated line that names the setting which would grant
 * the file. Otherwise NULL. AWS's messages say "Permission denied" too, so one that names no closed
 * path counts only if `may_be_file`. */
char *denial_hint(const struct denial_scene *scene, const char *errors, bool may_be_file);
