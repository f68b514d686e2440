/* The variables that a script sets for its `aws`. Both functions return NULL, or an allocated
 * refusal. */
#pragma once

#include "aws/launch_plan.h"

/* Refuses the variables that decide the identity or the endpoint, and cannot be heeded. */
char *script_variables_check(const struct launch_plan *plan, const struct strv *asked);
/* Carries over to `for_cli` what a command changed, from `given` to `asked`, as far as that is
 * safe. Ignored changes are named in `notice`. */
char *script_variables_forward(struct strv *for_cli, const struct strv *given,
                               const struct strv *asked, struct buf *notice);
