#include "sandbox/policy.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"

const char *sandbox_covering(const struct strv *folders, const char *path)
{
    STRV_FOREACH (folder, folders)
        if (path_within(path, folder))
            return folder;
    return NULL;
}

static bool any_is_writable(const struct sandbox_policy *policy, const struct strv *paths)
{
    STRV_FOREACH (path, paths)
        if (sandbox_covering(&policy->writable, path))
            return true;
    return false;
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
    if (sandbox_covering(grants, real))
        return;
    for (size_t i = grants->count; i-- > 0;)
        if (path_within(grants->items[i], real))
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

static const char *grant_for(const struct strv *grants, const char *path)
{
    AUTO_FREE char *real = path_resolve(path, NULL);
    return real ? sandbox_covering(grants, real) : NULL;
}

const char *sandbox_policy_writer(const struct sandbox_policy *policy, const char *path)
{
    return grant_for(&policy->writable, path);
}

const char *sandbox_policy_reader(const struct sandbox_policy *policy, const char *path)
{
    const char *grant = sandbox_policy_writer(policy, path);
    return grant ? grant : grant_for(&policy->readable, path);
}

bool sandbox_policy_can_influence(const struct sandbox_policy *policy, const char *path)
{
    AUTO_STRV steps = {0};
    char *real = path_resolve(path, &steps);
    if (real)
        strv_adopt(&steps, real);
    return any_is_writable(policy, &steps);
}

void sandbox_policy_fingerprint(const struct sandbox_policy *policy, struct buf *fingerprint)
{
    STRV_FOREACH (path, &policy->readable)
        file_fingerprint_inode(fingerprint, path);
    STRV_FOREACH (path, &policy->writable)
        file_fingerprint_inode(fingerprint, path);
    STRV_FOREACH (path, &policy->links)
        file_fingerprint_inode(fingerprint, path);
}

void sandbox_policy_copy(struct sandbox_policy *copy, const struct sandbox_policy *policy)
{
    *copy = (struct sandbox_policy){.network = policy->network,
                                    .local_sockets = policy->local_sockets,
                                    .run_writable = policy->run_writable};
    strv_add_all(&copy->readable, strv_items(&policy->readable));
    strv_add_all(&copy->writable, strv_items(&policy->writable));
    strv_add_all(&copy->links, strv_items(&policy->links));
    strv_add_all(&copy->socket_folders, strv_items(&policy->socket_folders));
}

void sandbox_policy_free(struct sandbox_policy *policy)
{
    strv_free(&policy->readable);
    strv_free(&policy->writable);
    strv_free(&policy->links);
    strv_free(&policy->socket_folders);
}
