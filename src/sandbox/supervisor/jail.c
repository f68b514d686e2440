#include "sandbox/supervisor/jail.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/narrowing.h"

static int open_folder(const char *path, int flags)
{
    return path ? open(path, flags | O_DIRECTORY | O_CLOEXEC) : -1;
}

void jail_open(struct jail *jail, const struct sandbox_policy *policy,
               const struct supervisor_options *supervision, struct supervisor_links links)
{
    *jail = (struct jail){
        .whole_policy = policy,
        .policy = policy,
        .supervision = *supervision,
        .root = -1,
        .tmp_record = {open_folder(policy->shared.tmp_record, O_RDONLY),
                       open_folder(policy->shared.tmp, O_PATH)},
        .refusals_file = links.refusals,
        .channel = links.channel,
        .sockets.feed = links.feed,
    };
}

void jail_close(struct jail *jail)
{
    fd_close(&jail->root);
    fd_close(&jail->tmp_record.record);
    fd_close(&jail->tmp_record.tmp);
    aliases_free(&jail->aliases);
    refusals_free(&jail->refusals);
    pipes_free(&jail->pipes);
    sockets_free(&jail->sockets);
}

void jail_begin_call(struct jail *jail, const struct caller *caller)
{
    const struct sandbox_policy *narrow = jail->whole_policy->narrow;
    jail->policy =
        narrow && narrowing_is_marked((pid_t)caller->call.pid) ? narrow : jail->whole_policy;
}

static bool is_narrow(const struct jail *jail)
{
    return jail->policy != jail->whole_policy;
}

static struct lookup_start start_at(struct jail *jail, const struct caller *caller, int at)
{
    /* No process in a jail can change its root. */
    if (jail->root < 0) {
        AUTO_FREE char *link = text_format("/proc/%u/root", caller->call.pid);
        jail->root = open_folder(jail->supervision.has_own_mounts ? link : "/", O_PATH);
    }
    return (struct lookup_start){caller, jail->root, !jail->supervision.has_own_mounts, at,
                                 is_narrow(jail)};
}

bool jail_find_descriptor(struct jail *jail, const struct caller *caller, int fd,
                          struct lookup *found)
{
    struct lookup_start start = start_at(jail, caller, fd);
    return lookup_descriptor(found, &start) && caller_still_waits(caller);
}

bool jail_find_path(struct jail *jail, const struct caller *caller, const char *path,
                    enum lookup_end end, struct lookup *found)
{
    struct lookup_start start = start_at(jail, caller, AT_FDCWD);
    return lookup_path(found, &start, path, end) && caller_still_waits(caller);
}

static bool is_within_any(const char *path, const char *const *folders)
{
    while (*folders && !path_within(path, *folders))
        folders++;
    return *folders != NULL;
}

void jail_refuse(struct jail *jail, const struct caller *caller, const struct lookup *found,
                 enum sandbox_access access, enum sandbox_verdict verdict)
{
    const struct sandbox_policy *policy = jail->policy;
    AUTO_FREE char *program = caller_program(caller);
    struct refusal refusal = {found->path, access, verdict,
                              .group = getpgid((pid_t)caller->call.pid)};
    refusal_weigh(&refusal, policy,
                  &(struct refusal_context){
                      .program = program,
                      .is_folder = found->file >= 0 && S_ISDIR(found->status.st_mode),
                      .is_stat = caller->is_stat,
                      .by_link = found->first_link &&
                                 sandbox_policy_judge(policy, found->first_link, SANDBOX_WRITE) !=
                                     SANDBOX_CLOSED,
                  });
    refusals_write(jail->refusals_file, &jail->refusals, &refusal);
    if (refusal.weight == REFUSAL_LOSS) {
        pipes_tell_of_loss(caller);
        fd_spoil_log(jail->refusals_file);
    }
    errno = EACCES;
}

/* Repeats, outside the jail's mounts, a lookup that found nothing inside them. Returns whether that
 * finds a closed folder. */
static bool note_if_left_out(struct jail *jail, const struct lookup_start *start,
                             struct jail_name name, const char *path)
{
    AUTO_LOOKUP(from);
    AUTO_LOOKUP(outside);
    if (path[0] != '/' && !lookup_descriptor(&from, start))
        return false;
    AUTO_FREE char *whole = from.path ? path_join(from.path, path) : text_copy(path);
    AUTO_FD root = open_folder("/", O_PATH);
    if (is_within_any(whole, jail->supervision.also_readable) ||
        !lookup_path(&outside, &(struct lookup_start){start->caller, root, true}, whole,
                     name.end) ||
        (outside.file < 0 && name.access == SANDBOX_READ) ||
        sandbox_policy_judge(jail->policy, outside.path, name.access) != SANDBOX_CLOSED)
        return false;
    jail_refuse(jail, start->caller, &outside, name.access, SANDBOX_CLOSED);
    return S_ISDIR(outside.status.st_mode);
}

bool jail_find(struct jail *jail, const struct caller *caller, struct jail_name name,
               struct lookup *found)
{
    AUTO_FREE char *path = caller_read_text(caller, name.path, PATH_MAX);
    if (!path)
        return false;
    if (!*path && name.may_be_empty)
        return jail_find_descriptor(jail, caller, name.at, found);
    struct lookup_start start = start_at(jail, caller, name.at);
    bool is_found = lookup_path(found, &start, path, name.end);
    bool is_missing = is_found ? found->file < 0 && name.access == SANDBOX_READ : errno == ENOENT;
    if (is_missing && *path && jail->supervision.has_own_mounts) {
        found->is_left_out_folder = note_if_left_out(jail, &start, name, path);
        errno = ENOENT;
    }
    return is_found && caller_still_waits(caller);
}

static enum sandbox_access access_of(enum jail_use use)
{
    return use == JAIL_READS ? SANDBOX_READ : SANDBOX_WRITE;
}

bool jail_leaves_to_kernel(struct jail *jail, const struct lookup *found, enum jail_use use)
{
    bool has_path = found->path[0] == '/';
    if (use != JAIL_READS)
        return !has_path || sandbox_kernel_writes(jail->policy, found->path);
    return (is_narrow(jail) ? jail->supervision.kernel_judges_narrow_reads
                            : jail->supervision.kernel_judges_reads) &&
           (!has_path || is_within_any(found->path, jail->supervision.also_readable) ||
            sandbox_policy_judge(jail->policy, found->path, SANDBOX_READ) == SANDBOX_GRANTED);
}

const char *jail_tmp_entry(const struct jail *jail, const struct lookup *found)
{
    const char *tmp = jail->policy->shared.tmp, *name = path_name(found->path);
    return tmp && path_within(found->path, tmp) && name == found->path + strlen(tmp) + 1 ? name
                                                                                         : NULL;
}

static bool owns_in_tmp(const struct jail *jail, const struct lookup *found, enum jail_use use)
{
    const char *below = found->path + strlen(jail->policy->shared.tmp);
    if (!*below)
        return use == JAIL_READS;
    if (jail_tmp_entry(jail, found))
        return found->file < 0 || tmp_record_has(&jail->tmp_record, below + 1, found->file);
    AUTO_FREE char *entry = text_slice(below + 1, strcspn(below + 1, "/"));
    /* A removed file may be from another program's folder, whose name commands have taken since. */
    return (found->file < 0 || found->status.st_nlink) &&
           tmp_record_has(&jail->tmp_record, entry, -1);
}

static bool has_any_within(const struct strv *paths, const char *folder, bool or_itself)
{
    STRV_FOREACH (path, paths)
        if (path_within(path, folder) && (or_itself || !text_equal(path, folder)))
            return true;
    return false;
}

/* Whether it is another name for a protected entry, or a rule depends on its staying in place. */
static bool is_protected_indirectly(struct jail *jail, const struct lookup *found,
                                    enum jail_use use)
{
    const struct sandbox_policy *policy = jail->policy;
    struct aliases *aliases = &jail->aliases;
    const char *path = found->path;
    aliases_refresh(aliases, jail->whole_policy); /* they are kept for the next caller */
    /* A folder's mode may still be put right. */
    if (aliases->is_blind && sandbox_is_workspace_entry(policy, path) &&
        (use == JAIL_RELINKS || found->file < 0 || !S_ISDIR(found->status.st_mode)))
        return true;
    AUTO_FREE char *lowered = text_lowered(path);
    if (sandbox_covering(&aliases->targets, lowered) &&
        !sandbox_covering(&policy->unprotected, path))
        return true;
    if (use == JAIL_RELINKS)
        return sandbox_covers_workspace(policy, path) ||
               has_any_within(&policy->writable, path, true) ||
               has_any_within(&aliases->targets, lowered, true) ||
               has_any_within(&policy->unprotected, path, false);
    return found->file >= 0 && S_ISREG(found->status.st_mode) && found->status.st_nlink > 1 &&
           aliases_have_inode(aliases, &found->status);
}

bool jail_is_named(const struct jail *jail, const struct lookup *entry)
{
    return has_any_within(&jail->policy->named, entry->path, true);
}

bool jail_allows(struct jail *jail, const struct caller *caller, const struct lookup *found,
                 enum jail_use use)
{
    bool reads = use == JAIL_READS;
    /* What has no name in any folder is the caller's own. */
    if (found->path[0] != '/' || (reads ? found->is_open_to_read : found->is_open_to_write))
        return true;
    enum sandbox_verdict verdict = sandbox_policy_judge(jail->policy, found->path, access_of(use));
    bool is_allowed = verdict == SANDBOX_GRANTED || verdict == SANDBOX_IN_WORKSPACE ||
                      (verdict == SANDBOX_IN_TMP && owns_in_tmp(jail, found, use)) ||
                      (verdict == SANDBOX_CLOSED && reads &&
                       is_within_any(found->path, jail->supervision.also_readable));
    if (is_allowed && (reads || !is_protected_indirectly(jail, found, use)))
        return true;
    verdict = is_allowed ? SANDBOX_PROTECTED : verdict;
    jail_refuse(jail, caller, found, access_of(use), verdict);
    return false;
}

int jail_open_to_change(const struct jail *jail, int fd)
{
    struct stat inside, outside;
    AUTO_FREE char *name = lookup_name_of(fd);
    AUTO_FREE char *path = jail->supervision.has_own_mounts ? path_read_link(name) : NULL;
    if (!path || path[0] != '/' || fstat(fd, &inside) < 0 || !inside.st_nlink)
        return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    int twin = lookup_open_exactly(AT_FDCWD, path, O_NOFOLLOW);
    if (twin >= 0 && fstat(twin, &outside) == 0 && outside.st_ino == inside.st_ino &&
        outside.st_dev == inside.st_dev)
        return twin;
    /* It has just been moved, or only the jail has it. The jail's own mount then decides. */
    fd_close(&twin);
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

void jail_begin_making(const struct jail *jail, const struct lookup *entry)
{
    if (jail_tmp_entry(jail, entry))
        tmp_record_begin_claim(&jail->tmp_record);
}

void jail_end_making(const struct jail *jail, const struct lookup *entry, bool is_made)
{
    const char *name = jail_tmp_entry(jail, entry);
    if (name)
        tmp_record_end_claim(&jail->tmp_record, is_made ? name : NULL);
}
