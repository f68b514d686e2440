/* The change is made through the descriptor that was judged. */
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
#include "base/text.h"
#include "sandbox/supervisor/calls.h"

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

struct attribute_call {
    enum naming naming;
    int (*make)(const struct change *change);
    int flags_at; /* the argument that has AT_ flags; 0 for none */
};

static bool find_file(struct jail *jail, const struct caller *caller,
                      const struct attribute_call *call, struct lookup *found)
{
    const __u64 *arguments = caller->call.data.args;
    int at = (int)arguments[0], flags = call->flags_at ? (int)arguments[call->flags_at] : 0;
    errno = EINVAL;
    if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return false;
    /* futimens() gives a descriptor and no path. */
    if (call->naming == BY_FD ||
        (call->naming == BY_FOLDER_AND_PATH && !arguments[1] && at != AT_FDCWD))
        return jail_find_descriptor(jail, caller, at < 0 ? -1 : at, found);
    bool follows = call->naming != BY_PATH_UNFOLLOWED && !(flags & AT_SYMLINK_NOFOLLOW);
    bool has_folder = call->naming == BY_FOLDER_AND_PATH;
    struct jail_name name = {has_folder ? at : AT_FDCWD, arguments[has_folder],
                             follows ? LOOKUP_FOLLOW : LOOKUP_NO_FOLLOW, flags & AT_EMPTY_PATH};
    return jail_find(jail, caller, name, found);
}

static int serve_attribute(struct jail *jail, const struct caller *caller)
{
    const struct attribute_call *call = caller->details;
    AUTO_LOOKUP(found);
    if (!find_file(jail, caller, call, &found))
        return CALL_FAILS;
    if (found.file < 0)
        return call_fails_with(found.why_missing);
    const __u64 *values = caller->call.data.args + (call->naming == BY_FOLDER_AND_PATH ? 2 : 1);
    /* As in `touch "$LOG"`, with the log switched off. */
    if (text_equal(found.path, "/dev/null") && call->make == set_times && !values[0])
        return 0;
    if (!jail_allows(jail, caller, &found, JAIL_CHANGES))
        return CALL_FAILS;
    AUTO_FD changeable = jail_open_to_change(jail, found.file);
    AUTO_FREE char *file = lookup_name_of(changeable);
    return call->make(&(struct change){caller, file, values});
}

/* Opens the other end of a pseudo-terminal that the caller has made. Landlock could allow that only
 * by opening all of /dev/pts, where the user's own terminals are. */
static int open_terminal(struct jail *jail, const struct caller *caller)
{
    if (jail->supervision.has_own_mounts)
        return CALL_CONTINUES;
    int flags = (int)caller->call.data.args[2];
    struct caller_status status;
    AUTO_FD process =
        caller_read_status(caller, &status) ? (int)syscall(SYS_pidfd_open, status.process, 0) : -1;
    AUTO_FD master = process < 0 || !caller_still_waits(caller)
                         ? -1
                         : (int)syscall(SYS_pidfd_getfd, process, caller->call.data.args[0], 0);
    AUTO_FD peer = master < 0 ? -1 : ioctl(master, TIOCGPTPEER, flags | O_NOCTTY | O_CLOEXEC);
    return peer < 0 ? CALL_FAILS : caller_give(caller, peer, flags);
}

#define CHANGE(...)                                                                                \
    serve_attribute, &(const struct attribute_call)                                                \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

const struct held_call attribute_calls[] = {
    {{SYS_fchmod}, CHANGE(BY_FD, set_mode)},
    {{SYS_fchmodat}, CHANGE(BY_FOLDER_AND_PATH, set_mode)},
    {{CALL_FCHMODAT2}, CHANGE(BY_FOLDER_AND_PATH, set_mode, .flags_at = 3)},
    {{SYS_fchown}, CHANGE(BY_FD, set_owner)},
    {{SYS_fchownat}, CHANGE(BY_FOLDER_AND_PATH, set_owner, .flags_at = 4)},
    {{SYS_utimensat}, CHANGE(BY_FOLDER_AND_PATH, set_times, .flags_at = 3)},
    {{SYS_setxattr}, CHANGE(BY_PATH, set_extended)},
    {{SYS_lsetxattr}, CHANGE(BY_PATH_UNFOLLOWED, set_extended)},
    {{SYS_fsetxattr}, CHANGE(BY_FD, set_extended)},
    {{SYS_removexattr}, CHANGE(BY_PATH, remove_extended)},
    {{SYS_lremovexattr}, CHANGE(BY_PATH_UNFOLLOWED, remove_extended)},
    {{SYS_fremovexattr}, CHANGE(BY_FD, remove_extended)},
    {{SYS_ioctl, 1, UINT32_MAX, FS_IOC_SETFLAGS}, CHANGE(BY_FD, set_flags)},
    {{SYS_ioctl, 1, UINT32_MAX, FS_IOC_FSSETXATTR}, CHANGE(BY_FD, set_flags)},
    {{SYS_ioctl, 1, UINT32_MAX, TIOCGPTPEER}, open_terminal},
#ifdef SYS_utime /* Newer processors never had these. */
    {{SYS_chmod}, CHANGE(BY_PATH, set_mode)},
    {{SYS_chown}, CHANGE(BY_PATH, set_owner)},
    {{SYS_lchown}, CHANGE(BY_PATH_UNFOLLOWED, set_owner)},
    {{SYS_utime}, CHANGE(BY_PATH, set_times_in_seconds)},
    {{SYS_utimes}, CHANGE(BY_PATH, set_times_in_microseconds)},
    {{SYS_futimesat}, CHANGE(BY_FOLDER_AND_PATH, set_times_in_microseconds)},
#endif
    {{0}},
};
