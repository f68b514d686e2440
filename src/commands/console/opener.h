/* Opens a page in the user's browser. */
#pragma once

#include "base/strv.h"

/* It starts the program that BROWSER names, or else the desktop's own, and does not wait for it.
 * False if there is none. */
bool opener_start(const struct strv *env, const char *url);
