/* What to do next, for the failures whose cause can be read from their stderr. */
#pragma once

#include "aws/setup.h"

/* Adds a line for each cause found. `command` is the `aws` command that failed, or NULL. */
void hints_add(struct buf *hints, const struct setup *setup, const char *errors,
               const struct strv *command);
