/* Some programs pass over a closed path without a word, as `[ -e FILE ]` and `zip -qr` do. That
 * cannot be prevented, so a result points out the closed paths that the call's own text names. */
#pragma once

#include "aws/launch_plan.h"

/* Adds the first few to `paths`. `text` is a script, or a pipeline's words. */
void closed_paths_named_in(const char *text, const struct launch_plan *plan,
                           const struct sandbox_policy *policy, struct strv *paths);
