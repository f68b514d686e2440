/* One call for a person or a script, as `aws-mcp run` and `aws-mcp undo` make it. Its output goes
 * to stdout, and its questions to the terminal. */
#pragma once

#include "app/app.h"

/* The request needs no asker. With `says_yes`, each question is printed and gets a yes. Returns an
 * exit code. */
int one_call_make(struct app *app, struct call_request request, bool says_yes);
