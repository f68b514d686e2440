/* What follows when the sandbox has refused a call the user's data. After `zip -qr a.zip code` has
 * left out a closed folder, the next line would deploy the archive.
 *
 * A script then runs no more `aws`. Under `aws-mcp exec` that would end a whole day's work, and a
 * person is there. So the next change asks instead, with a warning. An unsealed `aws` cannot be
 * asked about, and is refused until the person types a line. */
#pragma once

#include "sandbox/refusals.h"

/* How far the call's file of refusals has been dealt with. A zeroed struct is at its start. */
struct losses {
    off_t forgotten, warned;
    struct strv folders_above; /* of the workspace, that it has warned of */
};

/* Why no run may start, allocated; or NULL. */
char *losses_refusal(const struct losses *losses, int file);
/* Lets runs start again. */
void losses_forget(struct losses *losses, int file);
/* A warning about a loss since the last call, allocated; or NULL. */
char *losses_warning(struct losses *losses, int file, const struct sandbox_policy *policy);
void losses_free(struct losses *losses);
