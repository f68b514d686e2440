/* What follows when the sandbox has refused a call the user's data. After `zip -qr a.zip code` has
 * left out a closed folder, the next line would deploy the archive.
 *
 * A script then runs no more `aws`. Under `aws-mcp exec` that would end a whole day's work, and a
 * person is there. So the next change asks instead, with a warning. An unsealed `aws` cannot be
 * asked about, and is refused until the person types a line. */
#pragma once

#include "sandbox/refusals.h"

/* Start with LOSSES_NONE. */
struct losses {
    int file; /* the tool jail's file of sandbox/refusals.h; -1 until a program needs it */
    /* How far that file has been dealt with. */
    off_t forgotten, warned;
    struct strv folders_above; /* of the workspace, that it has warned of */
};

#define LOSSES_NONE ((struct losses){.file = -1})

/* Makes the file, unless it is there. False and errno on failure. */
bool losses_open(struct losses *losses);
/* Why no run may start, allocated; or NULL. */
char *losses_refusal(const struct losses *losses);
/* Lets runs start again. */
void losses_forget(struct losses *losses);
/* A warning about a loss since the last call, allocated; or NULL. */
char *losses_warning(struct losses *losses, const struct sandbox_policy *policy);
void losses_free(struct losses *losses);
