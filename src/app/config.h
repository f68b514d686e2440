/* `aws-mcp config CLIENT`: prints what to paste into a client, so that it starts this server. */
#pragma once

#include "app/app.h"

/* The app is configured but not open. `arguments` follow the word config. Returns an exit code. */
int config_main(struct app *app, const char *const *arguments);
