/* Whether commands can be sealed as things stand: no grant of theirs may reach a secret, or let
 * them change what runs beside one. */
#pragma once

#include "aws/launch_basis.h"

/* Call before a sealed launch. It refreshes the basis and, if the CLI or the user's files have
 * changed, the sealed config and the endpoints. Returns why nothing may run, which the basis owns,
 * or NULL. For a basis that is not sealed it does nothing. */
const char *seal_obstacle(struct launch_basis *basis);
/* Parts of seal_obstacle(). The first checks the machine and the grants, and the second only the
 * grants. Each returns NULL, or an allocated message. */
char *seal_check(struct launch_basis *basis);
char *seal_check_grants(struct launch_basis *basis);
/* Like seal_obstacle(), but it checks everything again, even if no file seems to have changed. */
const char *seal_obstacle_now(struct launch_basis *basis);
