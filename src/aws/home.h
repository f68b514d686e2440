/* The CLI's ~/.aws. It has to write its token caches there, or no role can be assumed. Where it
 * cannot, or may not even read the folder, it gets a substitute home. */
#pragma once

#include <stdbool.h>

#include "aws/jails.h"

/* Adds ~/.aws and its caches to `files`, creating the caches. False if they cannot be written. */
bool home_use_real(const char *home, struct jails_cli_files *files);
/* Makes or updates `substitute`, whose .aws has a writable role cache and otherwise mirrors that of
 * `home`, or is empty if `home` is NULL. Adds it to `files`. */
void home_use_substitute(const char *substitute, const char *home, struct jails_cli_files *files);
/* Adds the caches that the CLI's variables, `env`, put elsewhere, creating them. A folder that
 * holds other files too is not added. */
void home_add_moved_caches(const struct strv *env, struct jails_cli_files *files);
/* Adds the folder of the CLI's history, creating it. SQLite needs all of it, so the same holds. */
void home_add_history(const struct strv *env, struct jails_cli_files *files);
/* Whether `folder` leads to the home folder or above, and so is too wide to be granted unasked. */
bool home_is_within(const char *home, const char *folder);
