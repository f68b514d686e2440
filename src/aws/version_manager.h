/* pyenv, asdf and mise put a shim on PATH, which picks a version by files in the current folder.
 * A script could write those, so the manager is asked once, in the home folder, and the program
 * that it names is run directly. */
#pragma once

#include "aws/install.h"

/* The program behind a file in a folder named `shims`. Allocated. NULL if the manager names none,
 * or cannot be asked, unless only one version is installed. It waits a few seconds at most. */
char *version_manager_resolve(const char *shim, const struct install_search *search);
