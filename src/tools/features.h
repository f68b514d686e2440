/* The table of all that the server offers a client. A new tool or resource is declared in tools.h,
 * and gets a line in features.c. */
#pragma once

#include "tools/tools.h"

/* Fills in all but the server's name and version. The caller frees its `instructions`. */
struct mcp_features features_of(struct tools *tools);
