/* What to do next, for the failures whose cause can be read from their stderr. A hint is only
 * advice: whether a command failed never depends on this text. */
#pragma once

#include "aws/credentials.h"

/* Adds a line for each cause found. `profile` is that of the `aws` command that failed, or NULL. */
void hints_add(struct buf *hints, const struct credentials *credentials, const char *errors,
               const char *profile);
