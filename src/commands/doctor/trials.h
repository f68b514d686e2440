#pragma once

#include "app/app.h"

/* Tries each restriction: first with no jail, to show that the act can succeed, then in its jail.
 * Returns an array of {jail, name, status, detail}; the status is ok, warning, failed or skipped.
 */
json_t *doctor_trials_run(struct app *app);
