/* A strv of NAME=value entries, as an environment. */
#pragma once

#include "base/strv.h"

/* NULL when unset. */
const char *env_get(const struct strv *env, const char *name);
/* NULL when unset or empty. */
const char *env_value(const struct strv *env, const char *name);
/* A NULL value unsets. */
void env_set(struct strv *env, const char *name, const char *value);
/* Sets each NAME=value entry of `entries`. */
void env_merge(struct strv *env, const struct strv *entries);
/* Sets the variables of `from` whose names match one of the fnmatch(3) patterns. */
void env_copy_matching(struct strv *env, const struct strv *from, const char *const *patterns);
void env_unset_matching(struct strv *env, const char *const *patterns);
/* A path as a user writes it, made absolute: with $NAME and ${NAME} replaced where they are set,
 * and then as path_expand() does it. The AWS CLI reads its own paths so. Allocated. */
char *env_expand_path(const struct strv *env, const char *path, const char *home,
                      const char *folder);
/* The name in an entry, allocated. */
char *env_entry_name(const char *entry);
