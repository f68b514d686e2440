/* Recognises what the sandbox may have refused. The kernel gives no word of it, so this compares
 * the command's complaints with the policy. */
#pragma once

#include "run/context.h"

/* Adds a line that names the setting which would grant it. */
void denial_add_hint(struct buf *hints, const struct run_context *context, const char *errors);
