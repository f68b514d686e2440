/* Whether commands can be sealed as things stand: no grant of theirs may reach a secret, or let
 * them change what runs beside one. */
#pragma once

#include "aws/launch_plan.h"

/* Call before a sealed launch. It refreshes the plan and, if the CLI or the user's files have
 * changed, the sealed config and the endpoints. Returns why nothing may run, which the plan owns,
 * or NULL. For a plan that is not sealed it does nothing. */
const char *seal_obstacle(struct launch_plan *plan);
/* The part of that which is about the machine and the grants, and then the grants alone. Each
 * returns NULL, or an allocated message. */
char *seal_check(struct launch_plan *plan);
char *seal_check_grants(struct launch_plan *plan);
/* Like seal_obstacle(), but it looks at all again, also if no file seems to have changed. */
const char *seal_obstacle_now(struct launch_plan *plan);
