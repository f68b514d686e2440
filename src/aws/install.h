/* Finding the AWS CLI, and noticing when it is replaced. */
#pragma once

#include "base/buf.h"
#include "base/strv.h"

/* The program that `wanted` names or, if that is NULL, the first `aws` on PATH or in the usual
 * install folders. Allocated; NULL if there is none. `self` is this program, which is never it. */
char *install_find(const char *wanted, const struct strv *env, const char *home, const char *self);
/* What to tell a user for whom install_find() found nothing. Allocated. */
char *install_advice(const char *wanted);

/* The CLI that is in use. A zeroed struct has none. */
struct install {
    char *program;      /* NULL if there is no CLI */
    struct buf version; /* a fingerprint that changes when the program is replaced */
};

/* Looks again, as install_find() does, unless the program is still the same. */
void install_refresh(struct install *install, const char *wanted, const struct strv *env,
                     const char *home, const char *self);
void install_free(struct install *install);
