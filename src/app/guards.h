/* Whether the guards that the user chose, and aws_cli_read, can hold on this machine. Each function
 * returns NULL, or an allocated message. */
#pragma once

#include "app/app.h"

/* The seal and the rules for profiles, as far as the settings ask for them. */
char *guards_check(struct app *app);
/* `plan` is the one that the tool would have. */
char *guards_why_no_reading(const struct app *app, struct launch_plan *plan);
