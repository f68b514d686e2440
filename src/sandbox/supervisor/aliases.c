#include "sandbox/supervisor/aliases.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/workspace_rules.h"

enum { FRESH_MS = 200, MAX_FOLDERS = 64, MAX_GIT_FILE = 8 * KIB };

static void add_target(struct aliases *aliases, const struct sandbox_policy *policy,
                       const char *link)
{
    AUTO_STRV steps = {0};
    char *target = path_resolve(link, &steps);
    struct stat status;
    aliases->is_blind |= target && sandbox_is_workspace_entry(policy, target) &&
                         lstat(target, &status) < 0 && errno == EACCES;
    if (target)
        strv_adopt(&steps, target);
    /* A link to the workspace itself, or to /tmp, must not close all of that. */
    STRV_FOREACH (step, &steps)
        if (!sandbox_covers_workspace(policy, step) && !text_equal(step, policy->shared.tmp) &&
            !sandbox_covering(&policy->unprotected, step))
            strv_adopt(&aliases->targets, text_lowered(step));
}

/* Notes the entries of `folder`, and adds the folders among them to `folders`. Commands cannot
 * change its mode, so a folder that is closed is so by the user's choice. */
static void look_in(struct aliases *aliases, const struct sandbox_policy *policy,
                    const char *folder, struct strv *folders)
{
    DIR *stream = opendir(folder);
    if (!stream) {
        aliases->is_blind |= errno == EMFILE || errno == ENFILE || errno == ENOMEM;
        return;
    }
    for (const struct dirent *entry; (entry = readdir(stream));) {
        if (text_is_one_of(entry->d_name, WORDS(".", "..")))
            continue;
        char *path = path_join(folder, entry->d_name);
        if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN)
            add_target(aliases, policy, path);
        if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
            !text_matches_one_of(
                path, WORDS("*/.git/objects", "*/.git/refs", "*/.git/logs", "*/site-packages")))
            strv_add(folders, path);
        strv_adopt(&aliases->files, path);
    }
    closedir(stream);
}

/* In a linked work tree, .git is a file that names the repository. */
static void follow_git_file(struct aliases *aliases, const struct sandbox_policy *policy,
                            const char *git)
{
    AUTO_BUF text = {0};
    if (!path_is_file(git) || !file_read(git, MAX_GIT_FILE, &text) ||
        !text_starts(buf_text(&text), "gitdir: "))
        return;
    AUTO_FREE char *named = text_trimmed(text_after(text.data, " "));
    AUTO_FREE char *repository =
        named[0] == '/' ? text_copy(named) : path_join(policy->shared.workspace, named);
    add_target(aliases, policy, repository);
}

void aliases_refresh(struct aliases *aliases, const struct sandbox_policy *policy)
{
    if (!policy->shared.workspace || clock_ms() < aliases->due_ms)
        return;
    aliases_free(aliases);
    AUTO_STRV names = {0};
    aliases->is_blind = !file_list(policy->shared.workspace, false, &names) && errno != ENOENT;
    STRV_FOREACH (name, &names) {
        AUTO_FREE char *entry =
            workspace_protects(name) ? path_join(policy->shared.workspace, name) : NULL;
        if (!entry || sandbox_policy_judge(policy, entry, SANDBOX_WRITE) != SANDBOX_PROTECTED)
            continue;
        strv_add(&aliases->files, entry);
        add_target(aliases, policy, entry);
        AUTO_STRV folders = strv_of(WORDS(entry));
        for (size_t i = 0; i < folders.count && i < MAX_FOLDERS; i++)
            look_in(aliases, policy, folders.items[i], &folders);
        if (text_equal(name, ".git"))
            follow_git_file(aliases, policy, entry);
    }
    aliases->due_ms = aliases->is_blind ? 0 : clock_ms() + FRESH_MS;
}

bool aliases_have_inode(const struct aliases *aliases, const struct stat *status)
{
    struct stat other;
    STRV_FOREACH (file, &aliases->files)
        if (stat(file, &other) == 0 && other.st_ino == status->st_ino &&
            other.st_dev == status->st_dev)
            return true;
    return false;
}

void aliases_free(struct aliases *aliases)
{
    strv_free(&aliases->targets);
    strv_free(&aliases->files);
}
