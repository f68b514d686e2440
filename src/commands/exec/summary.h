/* The few lines that `aws-mcp exec` prints when its program has ended. */
#pragma once

#include "app/app.h"

/* Allocated, safe for a terminal, and empty if there is nothing to tell. */
char *exec_summary(const struct app *app, const struct result *result);
