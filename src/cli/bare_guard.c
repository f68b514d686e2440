#include "cli/bare_guard.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "shell/aws_line.h"

/* The walk holds up the event loop, so it has to end. */
enum { MAX_ENTRIES = 200000 };

static char *refusal_for(const char *path, const struct sandbox_policy *policy)
{
    if (sandbox_policy_reader(policy, path) || !(path_is_folder(path) || path_is_file(path)))
        return NULL;
    AUTO_FREE char *real = path_resolve(path, NULL);
    return text_format("not run: %s is not readable in the sandbox, and the CLI would take it for "
                       "empty or missing. The user can grant it with AWS_MCP_READ_PATHS.",
                       real ? real : path);
}

static char *check_links_below(const char *top, const struct sandbox_policy *policy)
{
    AUTO_STRV folders = {0};
    strv_adopt(&folders, path_resolve(top, NULL));
    size_t entries = 0;
    for (size_t next = 0; next < folders.count; next++) {
        AUTO_STRV names = {0};
        AUTO_STRV links = {0};
        file_list(folders.items[next], false, &names);
        file_list(folders.items[next], true, &links);
        if ((entries += names.count) > MAX_ENTRIES)
            return text_format("not run: %s has more than the %d files that can be checked "
                               "without the server's plugin. `aws-mcp doctor` says more.",
                               top, MAX_ENTRIES);
        STRV_FOREACH (name, &names) {
            AUTO_FREE char *path = path_join(folders.items[next], name);
            bool is_link = strv_has(&links, name);
            char *refusal = is_link ? refusal_for(path, policy) : NULL;
            if (refusal)
                return refusal;
            AUTO_FREE char *real = path_is_folder(path) ? path_resolve(path, NULL) : NULL;
            if (real && !(is_link && strv_has(&folders, real)))
                strv_add(&folders, real);
        }
    }
    return NULL;
}

char *bare_guard_check(const struct strv *argv, const char *folder,
                       const struct sandbox_policy *policy)
{
    if (!strv_has(argv, "s3") || !(strv_has(argv, "sync") || aws_line_option(argv, "--recursive")))
        return NULL;
    bool deletes =
        aws_line_option(argv, "--delete") && !aws_line_option(argv, "--no-follow-symlinks");
    STRV_FOREACH (word, argv) {
        AUTO_FREE char *path = path_absolute(word, folder);
        if (*word && path_is_folder(path)) {
            char *refusal = refusal_for(path, policy);
            if (!refusal && deletes)
                refusal = check_links_below(path, policy);
            if (refusal)
                return refusal;
        }
    }
    return NULL;
}
