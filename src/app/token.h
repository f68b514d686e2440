/* The bearer token for HTTP. Both functions fill in the settings' `token`, do nothing for stdio,
 * and return NULL or an allocated message. */
#pragma once

#include "app/settings.h"

/* Reads TOKEN_FILE, if that is set. */
char *token_read(struct settings *settings);
/* On loopback, with no token given, it uses the one that it keeps at `path`. */
char *token_provide(struct settings *settings, const char *path);
