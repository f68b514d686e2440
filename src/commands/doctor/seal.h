/* Tries the seal with the user's own CLI and credentials. */
#pragma once

#include "app/app.h"

/* Adds its results to `trials`, in the form of those from trials.h. */
void doctor_seal_try(struct app *app, json_t *trials);
