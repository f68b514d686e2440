/* The file is opened first, then checked by the path that the kernel gives for that descriptor, and
 * then changed through the same descriptor. So a link that is swapped meanwhile changes nothing.
 * Landlock keeps the caller from moving or linking a file into a writable grant from outside. */
#include "sandbox/attributes.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

enum { CALL_FCHMODAT2 = 452 };

struct change {
    const struct caller *caller;
    const char *file;    /* a name for the checked descriptor */
    const __u64 *values; /* the arguments after those that name the file */
};

static int set_mode(const struct change *change)
{
    return chmod(change->file, (mode_t)change->values[0]);
}

static int set_owner(const struct change *change)
{
    return chown(change->file, (uid_t)change->values[0], (gid_t)change->values[1]);
}

/* In each form of the call, no times at all mean now. */
static int set_times(const struct change *change)
{
    struct timespec times[2];
    if (change->values[0] && !caller_read(change->caller, change->values[0], times, sizeof times))
        return -1;
    return utimensat(AT_FDCWD, change->file, change->values[0] ? times : NULL, 0);
}

#ifdef SYS_utime
static int set_times_in_microseconds(const struct change *change)
{
    struct timeval times[2];
    if (change->values[0] && !caller_read(change->caller, change->values[0], times, sizeof times))
        return -1;
    return (int)syscall(SYS_utimes, change->file, change->values[0] ? times : NULL);
}

static int set_times_in_seconds(const struct change *change)
{
    struct utimbuf times;
    if (change->values[0] && !caller_read(change->caller, change->values[0], &times, sizeof times))
        return -1;
    return utime(change->file, change->values[0] ? &times : NULL);
}
#endif

static int set_extended(const struct change *change)
{
    size_t size = change->values[2];
    if (size > XATTR_SIZE_MAX) {
        errno = E2BIG;
        return -1;
    }
    AUTO_FREE char *name = caller_read_text(change->caller, change->values[0], XATTR_NAME_MAX + 1);
    AUTO_FREE char *value = mem_alloc(size + 1);
    if (!name || !caller_read(change->caller, change->values[1], value, size) ||
        !caller_still_waits(change->caller))
        return -1;
    return setxattr(change->file, name, value, size, (int)change->values[3]);
}

static int remove_extended(const struct change *change)
{
    AUTO_FREE char *name = caller_read_text(change->caller, change->values[0], XATTR_NAME_MAX + 1);
    return name ? removexattr(change->file, name) : -1;
}

/* What chattr does. */
static int set_flags(const struct change *change)
{
    unsigned request = (unsigned)change->values[0];
    struct fsxattr flags = {0};
    size_t size = request == FS_IOC_FSSETXATTR ? sizeof flags : sizeof(int);
    if (!caller_read(change->caller, change->values[1], &flags, size))
        return -1;
    AUTO_FD fd = open(change->file, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd < 0 ? -1 : ioctl(fd, request, &flags);
}

/* How a call's first arguments name its file. */
enum naming { BY_FD, BY_PATH, BY_PATH_UNFOLLOWED, BY_FOLDER_AND_PATH };

static const struct attribute_call {
    struct attribute_call_id id;
    enum naming naming;
    int (*make)(const struct change *change);
    int flags_at; /* the argument that has AT_ flags; 0 for none */
} calls[] = {
    {{SYS_fchmod}, BY_FD, set_mode},
    {{SYS_fchmodat}, BY_FOLDER_AND_PATH, set_mode},
    {{CALL_FCHMODAT2}, BY_FOLDER_AND_PATH, set_mode, .flags_at = 3},
    {{SYS_fchown}, BY_FD, set_owner},
    {{SYS_fchownat}, BY_FOLDER_AND_PATH, set_owner, .flags_at = 4},
    {{SYS_utimensat}, BY_FOLDER_AND_PATH, set_times, .flags_at = 3},
    {{SYS_setxattr}, BY_PATH, set_extended},
    {{SYS_lsetxattr}, BY_PATH_UNFOLLOWED, set_extended},
    {{SYS_fsetxattr}, BY_FD, set_extended},
    {{SYS_removexattr}, BY_PATH, remove_extended},
    {{SYS_lremovexattr}, BY_PATH_UNFOLLOWED, remove_extended},
    {{SYS_fremovexattr}, BY_FD, remove_extended},
    {{SYS_ioctl, FS_IOC_SETFLAGS}, BY_FD, set_flags},
    {{SYS_ioctl, FS_IOC_FSSETXATTR}, BY_FD, set_flags},
#ifdef SYS_utime /* Newer processors never had these. */
    {{SYS_chmod}, BY_PATH, set_mode},
    {{SYS_chown}, BY_PATH, set_owner},
    {{SYS_lchown}, BY_PATH_UNFOLLOWED, set_owner},
    {{SYS_utime}, BY_PATH, set_times_in_seconds},
    {{SYS_utimes}, BY_PATH, set_times_in_microseconds},
    {{SYS_futimesat}, BY_FOLDER_AND_PATH, set_times_in_microseconds},
#endif
};

bool attributes_call_at(size_t index, struct attribute_call_id *id)
{
    if (index < COUNT_OF(calls))
        *id = calls[index].id;
    return index < COUNT_OF(calls);
}

static int open_at_folder(const struct caller *caller, const struct attribute_call *call)
{
    const __u64 *arguments = caller->call.data.args;
    int at = (int)arguments[0], flags = call->flags_at ? (int)arguments[call->flags_at] : 0;
    if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) {
        errno = EINVAL;
        return -1;
    }
    if (!arguments[1] && at != AT_FDCWD) /* as futimens() does it */
        return caller_open_fd(caller, at);
    AUTO_FREE char *path = caller_read_text(caller, arguments[1], PATH_MAX);
    if (!path)
        return -1;
    return !*path && flags & AT_EMPTY_PATH
               ? caller_open_fd(caller, at)
               : caller_open_path(caller, at, path, !(flags & AT_SYMLINK_NOFOLLOW));
}

static int open_target(const struct caller *caller, const struct attribute_call *call)
{
    const __u64 *arguments = caller->call.data.args;
    if (call->naming == BY_FOLDER_AND_PATH)
        return open_at_folder(caller, call);
    if (call->naming == BY_FD)
        return caller_open_fd(caller, (int)arguments[0] < 0 ? -1 : (int)arguments[0]);
    AUTO_FREE char *path = caller_read_text(caller, arguments[0], PATH_MAX);
    return path ? caller_open_path(caller, AT_FDCWD, path, call->naming == BY_PATH) : -1;
}

static bool may_change(const struct sandbox_policy *policy, const struct attribute_call *call,
                       const struct change *change)
{
    AUTO_FREE char *path = path_read_link(change->file);
    if (!path)
        return false;
    if (sandbox_covering(&policy->writable, path))
        return true;
    /* What has no name in any folder is the caller's own. */
    if (text_matches_one_of(path, WORDS("pipe:*", "socket:*", "/memfd:* (deleted)")))
        return true;
    /* As in `touch "$LOG"`, with the log switched off. */
    return text_equal(path, "/dev/null") && call->make == set_times && !change->values[0];
}

int attributes_change(const struct caller *caller, const struct sandbox_policy *policy)
{
    /* The two ioctls have the same entry but for their request. */
    const struct attribute_call *call = calls;
    while (call < calls + COUNT_OF(calls) && call->id.number != caller->call.data.nr)
        call++;
    if (call == calls + COUNT_OF(calls)) {
        errno = ENOSYS;
        return -1;
    }
    AUTO_FD target = open_target(caller, call);
    if (target < 0)
        return -1;
    AUTO_FREE char *file = text_format("%d", target);
    struct change change = {
        .caller = caller,
        .file = file,
        .values = caller->call.data.args + (call->naming == BY_FOLDER_AND_PATH ? 2 : 1),
    };
    if (may_change(policy, call, &change))
        return call->make(&change);
    errno = EACCES;
    return -1;
}
