/* File names. Whatever returns `char *` allocates it for the caller. */
#pragma once

#include <stdbool.h>

#include "base/strv.h"

char *path_join(const char *folder, const char *name);
char *path_parent(const char *path);
const char *path_name(const char *path);
/* Takes a relative path to be under `folder`, a leading ~ as `home`, and ~NAME as that user's. */
char *path_expand(const char *path, const char *home, const char *folder);
/* Whether `path` is `folder` or lies below it, going by the names alone. */
bool path_within(const char *path, const char *folder);

/* Follows every link in an absolute path, whose end need not exist. The links on the way are
 * added to `links` unless that is NULL. A loop of links gives NULL. */
char *path_resolve(const char *path, struct strv *links);
/* What a link holds, or NULL. */
char *path_read_link(const char *path);

bool path_exists(const char *path);
bool path_has(const char *folder, const char *name);
bool path_is_folder(const char *path);
bool path_is_file(const char *path);
bool path_is_program(const char *path);
/* Looks a program up as a shell in `folder` would. NULL if there is none. */
char *path_find_program(const char *name, const char *search_path, const char *folder);
