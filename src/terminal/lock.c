#include "terminal/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"

enum byte { ASKING, RELAYING, BYTES };

/* Returns the kind of lock that results: F_UNLCK after a failure. */
static int apply(const struct terminal_lock *lock, int command, enum byte byte, short kind)
{
    struct flock range = {.l_type = kind, .l_start = lock->place + byte, .l_len = 1};
    return fcntl(lock->file, command, &range) == 0 ? range.l_type : F_UNLCK;
}

/* A terminal has several names, so it goes by its session. */
struct terminal_lock terminal_lock_open(const char *path, int terminal, bool relays)
{
    AUTO_FREE char *folder = path_parent(path);
    pid_t session = tcgetsid(terminal);
    file_make_folders(folder);
    struct terminal_lock lock = {open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600),
                                 (off_t)(session < 0 ? getsid(0) : session) * BYTES};
    if (relays)
        apply(&lock, F_SETLK, RELAYING, F_RDLCK);
    return lock;
}

bool terminal_lock_take(struct terminal_lock *lock)
{
    if (lock->is_taken)
        return true;
    lock->is_taken =
        apply(lock, F_SETLK, ASKING, F_WRLCK) == F_WRLCK || (errno != EAGAIN && errno != EACCES);
    if (lock->is_taken)
        sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_IGN}, &lock->on_ctrl_z);
    return lock->is_taken;
}

void terminal_lock_release(struct terminal_lock *lock)
{
    if (!lock->is_taken)
        return;
    lock->is_taken = false;
    sigaction(SIGTSTP, &lock->on_ctrl_z, NULL);
    apply(lock, F_SETLK, ASKING, F_UNLCK);
}

bool terminal_lock_is_anothers(const struct terminal_lock *lock)
{
    return apply(lock, F_GETLK, ASKING, F_WRLCK) != F_UNLCK;
}

bool terminal_lock_has_other_relays(const struct terminal_lock *lock)
{
    return apply(lock, F_GETLK, RELAYING, F_WRLCK) != F_UNLCK;
}

void terminal_lock_close(struct terminal_lock *lock)
{
    terminal_lock_release(lock);
    fd_close(&lock->file);
}
