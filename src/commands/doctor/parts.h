/* The parts of `doctor`, which doctor.c puts together into one report. */
#pragma once

#include "app/app.h"

/* Takes over `text`. `status` is "warning" or "failed". */
void doctor_add_problem(json_t *problems, const char *status, char *text);
/* Returns the report's `credentials`, and adds what is wrong to `problems`. STS is asked whose they
 * are, but only if `cli_works`. */
json_t *doctor_identity_examine(struct app *app, bool cli_works, json_t *problems);
/* Tries each restriction: first with no jail, to show that the act can succeed, then in its jail.
 * Returns an array of {jail, name, status, detail}. A status is ok, warning, failed or skipped. */
json_t *doctor_trials_run(struct app *app);
/* Tries the seal with the user's own CLI and credentials, and adds the results to `trials`. */
void doctor_seal_try(struct app *app, json_t *trials);
/* The report, laid out for a person. Allocated. */
char *doctor_text(const json_t *report, bool colour);
