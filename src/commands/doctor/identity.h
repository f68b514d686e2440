/* The part of `doctor` that proves the credentials, by asking STS who they belong to. */
#pragma once

#include "app/app.h"

/* Returns the report's `credentials`, and adds what is wrong to `problems`. STS is asked only if
 * `cli_works`. */
json_t *doctor_identity_examine(struct app *app, bool cli_works, json_t *problems);
/* Takes over `text`. `status` is "warning" or "failed". */
void doctor_add_problem(json_t *problems, const char *status, char *text);
