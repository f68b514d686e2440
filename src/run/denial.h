/* Recognises what the sandbox may have refused. The kernel gives no word of it, so this compares
 * the command's complaints with the policy. */
#pragma once

#include "aws/launch_plan.h"
#include "sandbox/backend.h"

/* Where the command ran. */
struct denial_scene {
    const struct sandbox_backend *backend; /* NULL when unconfined */
    const struct launch_plan *plan;
    const struct sandbox_policy *tool_policy;
};

/* Adds a line that names the setting which would grant it. */
void denial_add_hint(struct buf *hints, const struct denial_scene *scene, const char *errors);
