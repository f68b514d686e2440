#include "aws/cli_inputs.h"

#include <string.h>

#include "base/env.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

/* A name that ends in * stands for all that start so. */
static const struct {
    const char *name;
    enum cli_input kind;
} inputs[] = {
#include "aws/cli_inputs.inc"
};

enum cli_input cli_input_of(const char *entry)
{
    size_t len = strcspn(entry, "=");
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const char *name = inputs[i].name;
        size_t fixed = strcspn(name, "*");
        if ((name[fixed] ? len >= fixed : len == fixed) && strncmp(entry, name, fixed) == 0)
            return inputs[i].kind;
    }
    return INPUT_UNKNOWN;
}

void cli_inputs_in_home(unsigned kinds, const char *home, struct strv *paths)
{
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i].kind & kinds)
            strv_adopt(paths, path_expand(inputs[i].name, home, "/"));
}

void cli_inputs_copy(struct strv *env, const struct strv *from, unsigned kinds)
{
    STRV_FOREACH (entry, from) {
        AUTO_FREE char *name = cli_input_of(entry) & kinds ? env_entry_name(entry) : NULL;
        if (name)
            env_set(env, name, text_after(entry, "="));
    }
}

void cli_inputs_unset(struct strv *env, unsigned kinds)
{
    for (size_t i = env->count; i-- > 0;)
        if (cli_input_of(env->items[i]) & kinds)
            strv_remove(env, i);
}

static bool has_all(const struct strv *env, const struct strv *of, unsigned kinds)
{
    STRV_FOREACH (entry, of)
        if (!strv_has(env, entry) && cli_input_of(entry) & kinds)
            return false;
    return true;
}

bool cli_inputs_differ(const struct strv *a, const struct strv *b, unsigned kinds)
{
    return !has_all(a, b, kinds) || !has_all(b, a, kinds);
}
