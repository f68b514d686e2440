/* Whether the seal and the rules can hold here. Each returns NULL, or an allocated message. */
#pragma once

#include "app/app.h"

/* Whether the settings contradict each other, or name a profile that is not there. */
char *guards_check(struct app *app);
/* What this machine lacks for sealing the commands that start from `basis`. */
char *guards_machine_obstacle(const struct app *app, const struct launch_basis *basis);
