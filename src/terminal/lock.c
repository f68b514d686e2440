#include "terminal/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"

/* The file stays empty. The byte that is locked says what for, and for which group or session. */
static off_t asking_in(pid_t group)
{
    return 2 * (off_t)group;
}

static off_t relaying(void)
{
    return 2 * (off_t)getsid(0) + 1;
}

/* Returns the kind of lock that results: F_UNLCK after a failure. */
static int apply(const struct terminal_lock *lock, int command, off_t byte, short kind)
{
    struct flock range = {.l_type = kind, .l_start = byte, .l_len = 1};
    return fcntl(lock->file, command, &range) == 0 ? range.l_type : F_UNLCK;
}

struct terminal_lock terminal_lock_open(const char *path, int terminal, bool relays)
{
    AUTO_FREE char *folder = path_parent(path);
    file_make_folders(folder);
    struct terminal_lock lock = {open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600),
                                 terminal};
    if (relays)
        apply(&lock, F_SETLK, relaying(), F_RDLCK);
    return lock;
}

bool terminal_lock_take(const struct terminal_lock *lock)
{
    return apply(lock, F_SETLK, asking_in(getpgrp()), F_WRLCK) == F_WRLCK ||
           (errno != EAGAIN && errno != EACCES);
}

void terminal_lock_release(const struct terminal_lock *lock)
{
    apply(lock, F_SETLK, asking_in(getpgrp()), F_UNLCK);
}

bool terminal_lock_is_anothers(const struct terminal_lock *lock)
{
    pid_t foreground = tcgetpgrp(lock->terminal);
    return apply(lock, F_GETLK, asking_in(foreground < 0 ? getpgrp() : foreground), F_WRLCK) !=
           F_UNLCK;
}

bool terminal_lock_has_other_relays(const struct terminal_lock *lock)
{
    return apply(lock, F_GETLK, relaying(), F_WRLCK) != F_UNLCK;
}

void terminal_lock_close(struct terminal_lock *lock)
{
    fd_close(&lock->file);
}
