#include "sandbox/policy.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include "sandbox/workspace_rules.h"

const char *sandbox_covering(const struct strv *folders, const char *path)
{
    STRV_FOREACH (folder, folders)
        if (path_within(path, folder))
            return folder;
    return NULL;
}

/* The path from the workspace, or NULL. A file system may ignore letter case on the way there. */
static const char *from_workspace(const struct sandbox_policy *policy, const char *path)
{
    const char *workspace = policy->shared.workspace;
    size_t len = workspace && workspace[1] ? strlen(workspace) : 0;
    if (!workspace || strncasecmp(path, workspace, len) != 0 || (path[len] && path[len] != '/'))
        return NULL;
    return path + len + (path[len] == '/');
}

bool sandbox_is_workspace_entry(const struct sandbox_policy *policy, const char *path)
{
    const char *relative = from_workspace(policy, path);
    return relative && *relative;
}

bool sandbox_covers_workspace(const struct sandbox_policy *policy, const char *folder)
{
    return policy->shared.workspace && path_within(policy->shared.workspace, folder);
}

bool sandbox_kernel_writes(const struct sandbox_policy *policy, const char *path)
{
    STRV_FOREACH (grant, &policy->writable)
        if (path_within(path, grant) && !sandbox_covers_workspace(policy, grant))
            return true;
    return false;
}

/* The workspace or /tmp if the policy gives that access to some of it, or else NULL. */
static const char *workspace_for(const struct sandbox_shared *shared, enum sandbox_access access)
{
    bool is_written = !shared->only_reads && shared->workspace_writes != WORKSPACE_WRITES_NONE;
    return access == SANDBOX_READ || is_written ? shared->workspace : NULL;
}

static const char *tmp_for(const struct sandbox_shared *shared, enum sandbox_access access)
{
    return access == SANDBOX_READ || !shared->only_reads ? shared->tmp : NULL;
}

static const char *if_covering(const char *folder, const char *path)
{
    return folder && path_within(path, folder) ? folder : NULL;
}

/* With `in_workspace`, only the grants inside the workspace count. */
static const char *grant_covering(const struct sandbox_policy *policy, const char *path,
                                  enum sandbox_access access, bool in_workspace)
{
    const struct strv *lists[] = {&policy->writable, &policy->readable};
    for (size_t i = 0; i < (access == SANDBOX_READ ? COUNT_OF(lists) : 1); i++)
        STRV_FOREACH (grant, lists[i])
            if (path_within(path, grant) &&
                (!in_workspace || sandbox_is_workspace_entry(policy, grant)))
                return grant;
    return NULL;
}

static const char *anything_covering(const struct sandbox_policy *policy, const char *path,
                                     enum sandbox_access access)
{
    const char *found = if_covering(workspace_for(&policy->shared, access), path);
    found = found ? found : grant_covering(policy, path, access, false);
    return found ? found : if_covering(tmp_for(&policy->shared, access), path);
}

static bool is_unprotected(const struct sandbox_policy *policy, const char *path)
{
    STRV_FOREACH (entry, &policy->unprotected)
        if (path_within(path, entry) ||
            (text_starts(path, entry) &&
             text_matches_one_of(path + strlen(entry), WORDS("." SANDBOX_DOWNLOAD_SUFFIX))))
            return true;
    return false;
}

enum sandbox_verdict sandbox_policy_judge(const struct sandbox_policy *policy, const char *path,
                                          enum sandbox_access access)
{
    const struct sandbox_shared *shared = &policy->shared;
    const char *relative = from_workspace(policy, path);
    if (relative && grant_covering(policy, path, access, true))
        return SANDBOX_GRANTED;
    if (relative && access == SANDBOX_READ && shared->only_reads && workspace_hides(relative))
        return SANDBOX_HIDDEN;
    if (relative && access == SANDBOX_WRITE && !shared->only_reads &&
        shared->workspace_writes == WORKSPACE_WRITES_GUARDED && workspace_protects(relative) &&
        !is_unprotected(policy, path))
        return SANDBOX_PROTECTED;
    if (grant_covering(policy, path, access, false))
        return SANDBOX_GRANTED;
    const char *tmp = if_covering(tmp_for(shared, access), path);
    /* Even where /tmp is the workspace, the folders of other servers are not part of it. */
    bool is_scratch = tmp && text_starts(path + strlen(tmp), "/" SCRATCH_PREFIX) &&
                      sandbox_covers_workspace(policy, tmp);
    if (!is_scratch && if_covering(workspace_for(shared, access), path))
        return SANDBOX_IN_WORKSPACE;
    return tmp && (is_scratch || !relative) ? SANDBOX_IN_TMP : SANDBOX_CLOSED;
}

static bool any_is_writable(const struct sandbox_policy *policy, const struct strv *paths)
{
    STRV_FOREACH (path, paths)
        if (anything_covering(policy, path, SANDBOX_WRITE))
            return true;
    return false;
}

/* A grant inside the workspace says more than one above it, so neither replaces the other. */
static bool makes_needless(const struct sandbox_policy *policy, const char *outer,
                           const char *inner)
{
    return path_within(inner, outer) &&
           sandbox_is_workspace_entry(policy, outer) == sandbox_is_workspace_entry(policy, inner);
}

static void allow(struct sandbox_policy *policy, struct strv *grants, const char *path, bool named)
{
    if (!path_exists(path))
        return;
    AUTO_STRV links = {0};
    AUTO_FREE char *real = path_resolve(path, &links);
    if (!real || (!named && any_is_writable(policy, &links)))
        return;
    STRV_FOREACH (link, &links)
        strv_add_unique(&policy->links, link);
    STRV_FOREACH (grant, grants)
        if (makes_needless(policy, grant, real))
            return;
    for (size_t i = grants->count; i-- > 0;)
        if (makes_needless(policy, real, grants->items[i]))
            strv_remove(grants, i);
    strv_add(grants, real);
}

void sandbox_policy_allow_read(struct sandbox_policy *policy, const char *path)
{
    allow(policy, &policy->readable, path, true);
}

void sandbox_policy_allow_write(struct sandbox_policy *policy, const char *path)
{
    allow(policy, &policy->writable, path, true);
}

void sandbox_policy_infer_read(struct sandbox_policy *policy, const char *path)
{
    allow(policy, &policy->readable, path, false);
}

static const char *grant_for(const struct sandbox_policy *policy, const char *path,
                             enum sandbox_access access)
{
    AUTO_FREE char *real = path_resolve(path, NULL);
    return real ? anything_covering(policy, real, access) : NULL;
}

const char *sandbox_policy_writer(const struct sandbox_policy *policy, const char *path)
{
    return grant_for(policy, path, SANDBOX_WRITE);
}

const char *sandbox_policy_reader(const struct sandbox_policy *policy, const char *path)
{
    return grant_for(policy, path, SANDBOX_READ);
}

bool sandbox_policy_can_influence(const struct sandbox_policy *policy, const char *path)
{
    AUTO_STRV steps = {0};
    char *real = path_resolve(path, &steps);
    if (real)
        strv_adopt(&steps, real);
    return any_is_writable(policy, &steps);
}

struct strv sandbox_policy_list(const struct sandbox_policy *policy, enum sandbox_access access)
{
    const struct sandbox_shared *shared = &policy->shared;
    bool is_write = access == SANDBOX_WRITE;
    struct strv list = {0};
    if (shared->workspace && is_write == (workspace_for(shared, SANDBOX_WRITE) != NULL))
        strv_add(&list, shared->workspace);
    if (shared->tmp && is_write != shared->only_reads)
        strv_add_unique(&list, shared->tmp);
    STRV_FOREACH (grant, is_write ? &policy->writable : &policy->readable)
        strv_add_unique(&list, grant);
    if (is_write)
        strv_add_all(&list, strv_items(&policy->unprotected));
    return list;
}

struct strv sandbox_policy_hidden_entries(const struct sandbox_policy *policy)
{
    struct strv hidden = {0};
    AUTO_STRV names = {0};
    if (policy->shared.only_reads)
        file_list(policy->shared.workspace, false, &names);
    STRV_FOREACH (name, &names) {
        AUTO_FREE char *path = path_join(policy->shared.workspace, name);
        if (sandbox_policy_judge(policy, path, SANDBOX_READ) == SANDBOX_HIDDEN)
            strv_add(&hidden, path);
    }
    return hidden;
}

void sandbox_policy_fingerprint(const struct sandbox_policy *policy, struct buf *fingerprint)
{
    AUTO_STRV others = {0};
    /* With no supervisor, each of these is closed as the jail is made. */
    if (policy->shared.workspace_writes != WORKSPACE_WRITES_GUARDED)
        others = sandbox_policy_hidden_entries(policy);
    strv_add_all(&others, WORDS(policy->shared.workspace, policy->shared.tmp_record));
    const struct strv *lists[] = {&policy->readable, &policy->writable, &policy->links, &others};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        STRV_FOREACH (path, lists[i])
            file_fingerprint_inode(fingerprint, path);
}

void sandbox_policy_copy(struct sandbox_policy *copy, const struct sandbox_policy *policy)
{
    *copy = (struct sandbox_policy){.shared = policy->shared,
                                    .network = policy->network,
                                    .local_sockets = policy->local_sockets,
                                    .run_writable = policy->run_writable};
    strv_add_all(&copy->readable, strv_items(&policy->readable));
    strv_add_all(&copy->writable, strv_items(&policy->writable));
    strv_add_all(&copy->links, strv_items(&policy->links));
    strv_add_all(&copy->named, strv_items(&policy->named));
    strv_add_all(&copy->unprotected, strv_items(&policy->unprotected));
    strv_add_all(&copy->socket_folders, strv_items(&policy->socket_folders));
    strv_add_all(&copy->terminals, strv_items(&policy->terminals));
}

void sandbox_policy_free(struct sandbox_policy *policy)
{
    strv_free(&policy->readable);
    strv_free(&policy->writable);
    strv_free(&policy->links);
    strv_free(&policy->named);
    strv_free(&policy->unprotected);
    strv_free(&policy->socket_folders);
    strv_free(&policy->terminals);
}
