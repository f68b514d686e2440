/* The console's history, and its undo button. That starts `aws-mcp undo --ask=console`, whose
 * question then comes to the page like any other. A function that returns `json_t *` gives a new
 * reference, which has a "problem" on failure. */
#pragma once

#include "app/app.h"

struct calls;

struct calls *calls_new(const struct app *app);
/* The latest "calls" as journal/history.h gives them, and the last "undo" that the button started,
 * with its call, whether it "is_running" or "has_failed", and its "output". */
json_t *calls_list(struct calls *calls);
json_t *calls_show(struct calls *calls, const char *id);
json_t *calls_undo(struct calls *calls, const char *id);
/* Stops an undo that still runs. */
void calls_free(struct calls *calls);
