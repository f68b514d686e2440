/* Finding the AWS CLI, and noticing when it is replaced. */
#pragma once

#include "base/buf.h"
#include "base/strv.h"
#include "sandbox/policy.h"

struct install_search {
    const char *wanted;     /* a name or a path, or NULL for "aws" */
    const struct strv *env; /* the server's own */
    const char *home;
    const char *self;                      /* this program, which is never the CLI */
    const struct sandbox_policy *commands; /* what commands may write */
};

/* The program that is wanted: by its path, or the first of its name on PATH or in the usual install
 * folders. Allocated; NULL if there is none. */
char *install_find(const struct install_search *search);
/* What to tell a user for whom install_find() found nothing. Allocated. */
char *install_advice(const char *wanted);

/* The CLI that is in use. A zeroed struct has none. */
struct install {
    char *program;      /* NULL if there is no CLI */
    struct buf version; /* a fingerprint that changes when the program is replaced */
};

/* Looks again, as install_find() does, unless the program is still the same. */
void install_refresh(struct install *install, const struct install_search *search);
void install_free(struct install *install);
