/* What the server tells the assistant at the start: which tool to use for what, and what commands
 * can reach under the present settings. */
#pragma once

#include "tools/tools.h"

/* Allocated. */
char *instructions_write(const struct tools *tools);
