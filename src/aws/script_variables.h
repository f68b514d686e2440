/* The variables that a script sets for its `aws`. Both functions return NULL, or an allocated
 * refusal. */
#pragma once

#include "aws/launch_basis.h"

/* Set to 1 among a command's variables, it says that its script has chosen the profile. The keys in
 * the server's variables then do not count. */
#define SCRIPT_NAMES_PROFILE "_AWS_MCP_NAMES_PROFILE"

/* Refuses the variables that decide the identity or the endpoint, and cannot be heeded. */
char *script_variables_check(const struct launch_basis *basis, const struct strv *asked);
/* Carries over to `for_cli` what a command changed, from `given` to `asked`, as far as that is
 * safe. Ignored changes are named in `notice`. `own_profile` is the profile that acts as the server
 * does with no profile named, or NULL if there is none. */
char *script_variables_forward(struct strv *for_cli, const struct strv *given,
                               const struct strv *asked, const char *own_profile,
                               struct buf *notice);
