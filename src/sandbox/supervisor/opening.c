/* The supervisor opens the very file that it has judged, and hands the descriptor to the caller. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/supervisor/calls.h"

/* Another program can make a file between the lookup and the supervisor's own try. */
enum { MAX_TRIES = 20, TRY_AGAIN = -100 };
/* The kernel's ERESTARTSYS, which becomes EINTR or a restart, as the signal's handler says. */
enum { INTERRUPTED = 512 };
enum { FIFO_CHECK_MS = 2 };
#define OF_THE_NAME (O_CREAT | O_EXCL | O_NOFOLLOW)
#define OWN_FLAGS (O_CLOEXEC | O_NOCTTY)

static int reopen(int file, int flags)
{
    AUTO_FREE char *name = lookup_name_of(file);
    return open(name, (flags & ~OF_THE_NAME) | OWN_FLAGS);
}

static int give(const struct caller *caller, int opened, int flags)
{
    AUTO_FD fd = opened;
    return fd < 0 ? CALL_FAILS : caller_give(caller, fd, flags);
}

/* Opening a named pipe waits for its other end, which the supervisor may have to open too. So a
 * thread waits, and it looks out for the caller's death and its signals meanwhile. */
struct fifo_wait {
    int file, flags;
};

static bool has_had_a_writer(int fifo, int sink)
{
    /* With a writer and no data yet, this fails rather than returning 0. */
    return tee(fifo, sink, 1, SPLICE_F_NONBLOCK) != 0 || fd_poll(fifo, POLLIN, 0);
}

static int await_other_end(const struct caller *caller, const struct fifo_wait *wait)
{
    int ends[2] = {-1, -1};
    bool reads = (wait->flags & O_ACCMODE) == O_RDONLY;
    if (reads && !os_pipe(ends))
        return CALL_FAILS;
    AUTO_FD unread = ends[0];
    AUTO_FD sink = ends[1];
    AUTO_FD fifo = -1;
    for (; caller_still_waits(caller); poll(NULL, 0, FIFO_CHECK_MS)) {
        struct caller_status status;
        bool has_signal = caller_read_status(caller, &status) && status.has_signal;
        if (fifo < 0 && (fifo = reopen(wait->file, wait->flags | O_NONBLOCK)) < 0 && errno != ENXIO)
            return CALL_FAILS;
        if (fifo >= 0 && (!reads || has_had_a_writer(fifo, sink))) {
            fcntl(fifo, F_SETFL, wait->flags);
            return caller_give(caller, fifo, wait->flags);
        }
        if (has_signal)
            return call_fails_with(INTERRUPTED);
    }
    return CALL_IS_ANSWERED;
}

static int serve_fifo(const struct caller *caller, void *arg)
{
    AUTO_FREE struct fifo_wait *wait = arg;
    AUTO_FD file = wait->file;
    return caller ? await_other_end(caller, wait) : CALL_FAILS;
}

/* Takes over `file`. */
static int open_fifo(const struct caller *caller, int file, int flags)
{
    struct fifo_wait *wait = mem_alloc(sizeof *wait);
    *wait = (struct fifo_wait){file, flags};
    return caller_serve_in_thread(caller, serve_fifo, wait);
}

/* Landlock checks the right to write whatever the path has become, if the flags ask for it. A
 * read-only mount does not, since it lets a named pipe be written and read. */
static bool kernel_judges_write(const struct jail *jail, int flags)
{
    return !jail->supervision.has_own_mounts &&
           ((flags & O_ACCMODE) == O_WRONLY || (flags & O_ACCMODE) == O_RDWR);
}

static int create(struct jail *jail, const struct caller *caller, const struct lookup *entry,
                  int flags)
{
    if (kernel_judges_write(jail, flags) && jail_leaves_to_kernel(jail, entry, JAIL_CHANGES))
        return CALL_CONTINUES;
    if (!jail_allows(jail, caller, entry, JAIL_CHANGES) || !caller_adopt_umask(caller))
        return CALL_FAILS;
    AUTO_FD folder = jail_open_to_change(jail, entry->folder);
    jail_begin_making(jail, entry);
    int fd =
        openat(folder, entry->name, flags | O_EXCL | OWN_FLAGS, (mode_t)caller->call.data.args[3]);
    jail_end_making(jail, entry, fd >= 0);
    return fd < 0 && errno == EEXIST && !(flags & O_EXCL) ? TRY_AGAIN : give(caller, fd, flags);
}

/* A file with no name is judged as a new entry of its folder would be. */
static int create_nameless(struct jail *jail, const struct caller *caller,
                           const struct lookup *folder, int flags)
{
    AUTO_LOOKUP(entry);
    entry.path = path_join(folder->path, "#");
    if (!jail_allows(jail, caller, &entry, JAIL_CHANGES) || !caller_adopt_umask(caller))
        return CALL_FAILS;
    AUTO_FD changeable = jail_open_to_change(jail, folder->file);
    return give(caller,
                openat(changeable, ".", flags | OWN_FLAGS, (mode_t)caller->call.data.args[3]),
                flags);
}

/* The error that the kernel gives for this kind of file before it looks at any right, or 0. */
static int error_for_kind(mode_t mode, int flags, bool changes)
{
    if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL))
        return EEXIST;
    if (flags & O_DIRECTORY && !S_ISDIR(mode))
        return ENOTDIR;
    if (S_ISLNK(mode))
        return ELOOP;
    return S_ISDIR(mode) && (changes || flags & O_CREAT) ? EISDIR : 0;
}

/* In a jail that has a /dev of its own. For the supervisor, /dev/tty would be another terminal. */
static int open_own_device(const struct jail *jail, const struct caller *caller,
                           const struct lookup *device, int flags)
{
    if (!text_equal(device->path, "/dev/tty"))
        return give(caller, reopen(device->file, flags), flags);
    AUTO_FREE char *path = caller_terminal(caller);
    AUTO_FD terminal = path ? lookup_open_exactly(jail->root, path + 1, 0) : -1;
    return terminal < 0 ? call_fails_with(ENXIO) : give(caller, reopen(terminal, flags), flags);
}

/* The path of the terminal that the server has made for the jail, if the caller means that one. For
 * the supervisor, /dev/tty would be another. */
static const char *given_terminal(const struct jail *jail, const struct caller *caller,
                                  const struct lookup *device)
{
    const struct strv *terminals = &jail->policy->terminals;
    if (!text_equal(device->path, "/dev/tty"))
        return !jail->supervision.has_own_mounts && strv_has(terminals, device->path) ? device->path
                                                                                      : NULL;
    AUTO_FREE char *own = caller_terminal(caller);
    /* Terminals that the jail makes can have the same number, but belong to another session. */
    bool is_given = own && text_equal(own, strv_at(terminals, 0)) &&
                    getsid((pid_t)caller->call.pid) == jail->first_process;
    return is_given ? terminals->items[0] : NULL;
}

static int open_existing(struct jail *jail, const struct caller *caller, const struct lookup *found,
                         int flags)
{
    mode_t mode = found->status.st_mode;
    bool changes = flags & (O_ACCMODE | O_TRUNC);
    int error = error_for_kind(mode, flags, changes);
    if (error)
        return call_fails_with(error);
    enum jail_use use = changes ? JAIL_CHANGES : JAIL_READS;
    if (changes ? kernel_judges_write(jail, flags) &&
                      (S_ISCHR(mode) || jail_leaves_to_kernel(jail, found, use))
                : jail_leaves_to_kernel(jail, found, use))
        return CALL_CONTINUES;
    const char *terminal = S_ISCHR(mode) ? given_terminal(jail, caller, found) : NULL;
    if (terminal)
        return give(caller, open(terminal, (flags & ~OF_THE_NAME) | OWN_FLAGS), flags);
    if (S_ISCHR(mode) && jail->supervision.has_own_mounts && path_within(found->path, "/dev"))
        return open_own_device(jail, caller, found, flags);
    if (!jail_allows(jail, caller, found, use))
        return CALL_FAILS;
    bool waits = S_ISFIFO(mode) && found->path[0] == '/' && !(flags & (O_NONBLOCK | O_RDWR));
    if (!changes && !waits)
        return give(caller, reopen(found->file, flags), flags);
    /* A descriptor for reading stays on the jail's own mount, or it could be reopened to write. */
    int file =
        changes ? jail_open_to_change(jail, found->file) : fcntl(found->file, F_DUPFD_CLOEXEC, 0);
    if (waits)
        return open_fifo(caller, file, flags);
    AUTO_FD changeable = file;
    return give(caller, reopen(changeable, flags), flags);
}

static int try_to_open(struct jail *jail, const struct caller *caller)
{
    const __u64 *arguments = caller->call.data.args;
    int flags = (int)arguments[2];
    bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE, creates = flags & O_CREAT;
    /* The kernel checks the flags before it finds that the path is empty. */
    if (flags & O_DIRECTORY && flags & (O_CREAT | (O_TMPFILE & ~O_DIRECTORY)) &&
        open("", flags, 0) < 0 && errno == EINVAL)
        return CALL_FAILS;
    bool follows = !(flags & O_NOFOLLOW) && !(creates && flags & O_EXCL);
    struct jail_name name = {
        .at = (int)arguments[0],
        .path = arguments[1],
        .end = creates ? (follows ? LOOKUP_TO_CREATE : LOOKUP_ENTRY)
                       : (follows ? LOOKUP_FOLLOW : LOOKUP_NO_FOLLOW),
        .access = creates ? SANDBOX_WRITE : SANDBOX_READ,
    };
    AUTO_LOOKUP(found);
    if (!jail_find(jail, caller, name, &found))
        return CALL_FAILS;
    if (creates && found.name && text_ends(found.name, "/"))
        return call_fails_with(EISDIR);
    if (found.file < 0)
        return creates && found.name ? create(jail, caller, &found, flags)
                                     : call_fails_with(found.why_missing);
    return is_nameless ? create_nameless(jail, caller, &found, flags)
                       : open_existing(jail, caller, &found, flags);
}

static int serve_open(struct jail *jail, const struct caller *caller)
{
    int result = TRY_AGAIN;
    for (int tries = 0; result == TRY_AGAIN && tries < MAX_TRIES; tries++)
        result = try_to_open(jail, caller);
    return result == TRY_AGAIN ? call_fails_with(EEXIST) : result;
}

/* It is never left to the kernel, since early Landlock does not check it. */
static int serve_truncate(struct jail *jail, const struct caller *caller)
{
    const __u64 *arguments = caller->call.data.args;
    AUTO_LOOKUP(found);
    if (!jail_find(jail, caller, (struct jail_name){AT_FDCWD, arguments[0]}, &found))
        return CALL_FAILS;
    if (found.file < 0)
        return call_fails_with(found.why_missing);
    if (!jail_allows(jail, caller, &found, JAIL_CHANGES))
        return CALL_FAILS;
    AUTO_FD changeable = jail_open_to_change(jail, found.file);
    AUTO_FREE char *name = lookup_name_of(changeable);
    return truncate(name, (off_t)arguments[1]);
}

const struct held_call opening_calls[] = {
    /* With O_PATH nothing can be read or written, and what is done with it later is judged then. */
    {{SYS_openat, .argument = 2, .mask = O_PATH}, serve_open},
    {{SYS_truncate}, serve_truncate},
    {{0}},
};
