/* What `aws-mcp log` and `aws-mcp policy` read. */
#pragma once

#include "app/app.h"
#include "audit/log_reader.h"

/* Hands each run to the reading's `take`. `since` is as the user typed it, or NULL. Returns an exit
 * code, and has printed any problem. */
int record_read(const struct app *app, const char *since, struct log_reading reading);
