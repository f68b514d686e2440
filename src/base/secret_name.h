/* The names under which people and APIs keep secrets, for the audit log and for questions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For a name in lower case, with no dashes or underscores. The list ends with NULL. */
extern const char *const secret_name_patterns[];
/* Whether a flag, key or variable of this name holds a secret, and does not only name one. */
bool secret_name_is(const char *name, size_t len);
