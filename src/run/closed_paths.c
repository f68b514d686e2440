#include "run/closed_paths.h"

#include "aws/home.h"
#include "base/env.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

/* Each word costs a look at the disk, on the event loop. */
enum { MAX_TEXT = 32 * KIB, MAX_WORDS = 300, MAX_PATHS = 3 };

static char *path_in(const char *word, const struct launch_options *options)
{
    /* In awk ~ is an operator, and `cd ..` in a script mostly undoes an earlier `cd`. */
    if ((word[0] == '~' && word[1] != '/') || text_is_one_of(word, WORDS("..", "../")))
        return NULL;
    AUTO_FREE char *path =
        env_expand_path(&(struct strv){0}, word, options->home, options->workspace);
    return path_is_file(path) || path_is_folder(path) ? path_resolve(path, NULL) : NULL;
}

/* The note advises granting the path, which would be bad advice for the home folder or the keys. */
static bool may_be_advised(const char *path, const struct launch_plan *plan)
{
    return !home_is_within(plan->options.home, path) &&
           !credentials_are_at(&plan->credentials, path);
}

void closed_paths_named_in(const char *text, const struct launch_plan *plan,
                           const struct sandbox_policy *policy, struct strv *paths)
{
    AUTO_BUF unquoted = {0};
    for (size_t i = 0; text[i] && i < MAX_TEXT; i++)
        if (text[i] != '"' && text[i] != '\'')
            buf_add_char(&unquoted, text[i]);
    AUTO_STRV words = strv_split(unquoted.data, " \t\n`;|&()<>=*");
    AUTO_STRV seen = {0};
    STRV_FOREACH (word, &words) {
        if (word[0] == '-' || strv_has(&seen, word))
            continue;
        if (seen.count == MAX_WORDS || paths->count == MAX_PATHS)
            return;
        strv_add(&seen, word);
        AUTO_FREE char *path = path_in(word, &plan->options);
        if (path && !sandbox_policy_reader(policy, path) && !text_starts(word, "/dev/") &&
            may_be_advised(path, plan) &&
            !text_matches_one_of(path, WORDS("/dev", "/proc", "/proc/*", "/sys/*")))
            strv_add_unique(paths, path);
    }
}
