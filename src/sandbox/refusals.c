#include "sandbox/refusals.h"

#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

enum { MAX_OF_ONE_WEIGHT = 32, MAX_FILE = 4 * MIB, CHUNK = 16 * KIB };

/* In the file, each refusal is this and then its path, with the NUL. */
struct record {
    int32_t access, verdict, weight, group;
};

static const char *const trivial[] = {"/proc",         "/proc/*",         "/sys", "/sys/*",
                                      "/dev",          "/dev/*",          "/run", "/run/*",
                                      "*/__pycache__", "*/__pycache__/*", NULL};
/* These hold people's files all the same. */
static const char *const yet_data[] = {"/run/media/*", "/dev/shm/*", NULL};
/* The C library looks round in the system's folders, and tools keep caches where they can. */
static const char *const routine[] = {"/",          "/var/lib/sss/*", "/var/lib/extrausers/*",
                                      "/var/db/*",  "/var/cache/*",   "*/.git/*index.lock",
                                      "*/.*_cache", "*/.*_cache/*",   NULL};
/* These read only what they are told to, and leave out what they cannot read. */
static const char *const copiers[] = {"zip", "tar", "bsdtar", "cpio", "7z*", "cp", "rsync", NULL};
static const char *const shells[] = {"bash", "dash", "sh", "zsh", NULL};
/* These report each folder that they cannot enter, and in /tmp there are always some. */
static const char *const searchers[] = {"find", "du", "grep", "rg", NULL};
/* Build tools look for such files in every folder above their own. */
static const char *const project_files[] = {"*.json", "*.toml", "*.cfg",          "*.ini",
                                            "*.yaml", "*.yml",  "*.mod",          "*.work",
                                            "*.lock", "*.js",   "*/node_modules", NULL};

/* Whether a hidden name lies on the way to `path`, after that has parted from the workspace's. */
static bool is_settings(const char *path, const char *workspace)
{
    size_t shared = 0;
    for (size_t i = 0; path[i] && path[i] == workspace[i]; i++)
        shared = path[i] == '/' ? i : shared;
    return strstr(path + shared, "/.") != NULL;
}

/* Whether a program may have tried it of its own accord. */
static bool is_sought(const struct sandbox_policy *policy, const char *path,
                      const struct refusal_context *context)
{
    AUTO_FREE char *folder = path_parent(path);
    bool is_project_file =
        text_matches_one_of(path, project_files) || (context->is_stat && !context->is_folder);
    bool is_above = is_project_file && sandbox_covers_workspace(policy, folder);
    return is_above || is_settings(path, policy->shared.workspace) || path_within(path, "/var/lib");
}

static enum refusal_weight weight_of(const struct refusal *refusal,
                                     const struct sandbox_policy *policy,
                                     const struct refusal_context *context)
{
    const char *path = refusal->path, *program = context->program;
    bool reads = refusal->access == SANDBOX_READ;
    if (!policy->shared.workspace ||
        (text_matches_one_of(path, trivial) && !(reads && text_matches_one_of(path, yet_data))))
        return REFUSAL_TRIVIAL;
    if (text_matches_one_of(path, routine))
        return REFUSAL_ROUTINE;
    if (refusal->verdict == SANDBOX_PROTECTED || refusal->verdict == SANDBOX_HIDDEN)
        return REFUSAL_NOTABLE;
    bool is_glob = context->is_folder && !context->is_stat && text_is_one_of(program, shells);
    if (reads && (context->by_link || is_glob || text_matches_one_of(program, copiers)))
        return REFUSAL_LOSS;
    if (!context->by_link && is_sought(policy, path, context))
        return REFUSAL_ROUTINE;
    bool is_search = refusal->verdict == SANDBOX_IN_TMP && text_is_one_of(program, searchers);
    return reads && !context->is_stat && !is_search ? REFUSAL_LOSS : REFUSAL_NOTABLE;
}

void refusal_weigh(struct refusal *refusal, const struct sandbox_policy *policy,
                   const struct refusal_context *context)
{
    refusal->weight = weight_of(refusal, policy, context);
}

bool refusals_add(struct refusals *list, const struct refusal *refusal)
{
    size_t alike = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct refusal *known = &list->items[i];
        alike += known->weight == refusal->weight;
        if (alike == MAX_OF_ONE_WEIGHT ||
            (known->weight == refusal->weight && known->access == refusal->access &&
             text_equal(known->path, refusal->path)))
            return false;
    }
    list->items = mem_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count] = *refusal;
    list->items[list->count++].path = text_copy(refusal->path);
    return true;
}

const struct refusal *refusals_first_loss(const struct refusals *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].weight == REFUSAL_LOSS)
            return &list->items[i];
    return NULL;
}

void refusals_free(struct refusals *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
    *list = (struct refusals){0};
}

void refusals_write(int file, struct refusals *written, const struct refusal *refusal)
{
    /* Lesser ones stop at half the limit, so that they never keep a loss out. */
    off_t limit = refusal->weight == REFUSAL_LOSS ? MAX_FILE : MAX_FILE / 2;
    if (refusal->weight == REFUSAL_TRIVIAL)
        return;
    /* If the server has taken the mark off, it wants to hear of the same loss again. */
    if ((written->count && written->items[0].group != refusal->group) ||
        (refusal->weight == REFUSAL_LOSS && !fd_is_spoilt(file)))
        refusals_free(written);
    if (file < 0 || lseek(file, 0, SEEK_END) > limit || !refusals_add(written, refusal))
        return;
    struct record record = {(int32_t)refusal->access, (int32_t)refusal->verdict,
                            (int32_t)refusal->weight, refusal->group};
    AUTO_BUF bytes = {0};
    buf_add(&bytes, &record, sizeof record);
    buf_add(&bytes, refusal->path, strlen(refusal->path) + 1);
    fd_write_all(file, bytes.data, bytes.len);
}

off_t refusals_read(int file, off_t offset, pid_t group, struct refusals *list)
{
    AUTO_BUF all = {0};
    for (ssize_t got;
         (got = pread(file, buf_reserve(&all, CHUNK), CHUNK, offset + (off_t)all.len)) > 0;)
        buf_extend(&all, (size_t)got);
    struct record record;
    for (size_t at = 0; at + sizeof record < all.len;) {
        memcpy(&record, all.data + at, sizeof record);
        char *path = all.data + at + sizeof record;
        at += sizeof record + strlen(path) + 1;
        if (!group || record.group == group)
            refusals_add(list, &(struct refusal){path, (enum sandbox_access)record.access,
                                                 (enum sandbox_verdict)record.verdict,
                                                 (enum refusal_weight)record.weight});
    }
    return offset + (off_t)all.len;
}
