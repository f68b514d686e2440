/* Where the CLI and its helpers may be installed: on PATH, or in one of the usual folders. */
#pragma once

#include "base/strv.h"

/* Adds the folders of `path`, and then those of the usual ones that exist. */
void program_folders_list(const char *path, const char *home, struct strv *folders);
/* The same as a PATH, but with no folder of a version manager's shims added. Allocated. */
char *program_folders_as_path(const char *path, const char *home);
