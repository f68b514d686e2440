#pragma once

#include "base/buf.h"

/* Adds the first few commands from one of the CLI's example files, each on one line under its
 * title. Adds nothing if there are none. */
void help_examples_add(struct buf *out, const char *file);
