/* One call for a person or a script, as `aws-mcp run` and `aws-mcp undo` make it. Its output goes
 * to stdout, and its questions to the terminal. */
#pragma once

#include "app/app.h"

/* With --ask=console, a line on stderr starts so. */
#define ONE_CALL_WAITS "A question waits for an answer in: "

/* The request needs no asker. With `says_yes`, each question is printed and gets a yes. Returns an
 * exit code. */
int one_call_make(struct app *app, struct call_request request, bool says_yes);
