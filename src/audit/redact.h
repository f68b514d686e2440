/* Hides the secrets in an `aws` command line. It goes by names, and in doubt it hides. */
#pragma once

#include "base/strv.h"

/* Adds the words of `argv` to `safe`, with *** for each that may hold a secret. */
void redact_argv(const struct strv *argv, struct strv *safe);
/* The same, quoted as one line of moderate length. Allocated. */
char *redact_line(const struct strv *argv);
