/* What follows when the sandbox has refused a call the user's data. After `zip -qr a.zip code` has
 * left out a closed folder, the next line would deploy the archive.
 *
 * A script then runs no more `aws`. Under `aws-mcp exec` that would end a whole day's work, and a
 * person is there. So the next change asks instead, with a warning. */
#pragma once

#include "sandbox/refusals.h"

/* Adds those in the call's `file` to `refused`. Returns NULL, or why no run may start, allocated.
 */
char *losses_refusal(int file, struct refusals *refused);

/* A zeroed struct has warned of none. */
struct losses {
    off_t offset;              /* in the file */
    struct strv folders_above; /* of the workspace, that it has warned of */
};

/* A warning about a loss since the last call, allocated; or NULL. */
char *losses_warning(struct losses *losses, int file, const struct sandbox_policy *policy);
void losses_free(struct losses *losses);
