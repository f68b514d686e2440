#include "base/env.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static size_t index_of(const struct strv *env, const char *name)
{
    size_t len = strlen(name), i = 0;
    while (i < env->count && (strncmp(env->items[i], name, len) != 0 || env->items[i][len] != '='))
        i++;
    return i;
}

const char *env_get(const struct strv *env, const char *name)
{
    size_t i = index_of(env, name);
    return i < env->count ? env->items[i] + strlen(name) + 1 : NULL;
}

const char *env_value(const struct strv *env, const char *name)
{
    const char *value = env_get(env, name);
    return value && *value ? value : NULL;
}

void env_set(struct strv *env, const char *name, const char *value)
{
    /* Made first, since `value` may point into the entry that it replaces. */
    char *entry = value ? text_format("%s=%s", name, value) : NULL;
    size_t i = index_of(env, name);
    if (i < env->count)
        strv_remove(env, i);
    if (entry)
        strv_adopt(env, entry);
}

char *env_entry_name(const char *entry)
{
    return text_slice(entry, strcspn(entry, "="));
}

void env_merge(struct strv *env, const struct strv *entries)
{
    env_copy_matching(env, entries, WORDS("*"));
}

void env_copy_matching(struct strv *env, const struct strv *from, const char *const *patterns)
{
    STRV_FOREACH (entry, from) {
        AUTO_FREE char *name = env_entry_name(entry);
        if (text_matches_one_of(name, patterns))
            env_set(env, name, text_after(entry, "="));
    }
}

void env_unset_matching(struct strv *env, const char *const *patterns)
{
    for (size_t i = env->count; i-- > 0;) {
        AUTO_FREE char *name = env_entry_name(env->items[i]);
        if (text_matches_one_of(name, patterns))
            strv_remove(env, i);
    }
}

char *env_expand_path(const struct strv *env, const char *path, const char *home,
                      const char *folder)
{
    AUTO_BUF expanded = {0};
    while (*path) {
        bool is_braced = text_starts(path, "${") && strchr(path, '}');
        const char *start = path + 1 + is_braced;
        size_t len = 0;
        while (*path == '$' &&
               (is_braced ? start[len] != '}'
                          : isalnum((unsigned char)start[len]) || start[len] == '_'))
            len++;
        AUTO_FREE char *name = len ? text_slice(start, len) : NULL;
        const char *value = !name ? NULL : text_equal(name, "HOME") ? home : env_get(env, name);
        if (value) {
            buf_add_text(&expanded, value);
            path = start + len + is_braced;
        } else {
            buf_add_char(&expanded, *path++);
        }
    }
    return path_expand(buf_text(&expanded), home, folder);
}
