#include "sandbox/caller.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"

/* No page is smaller, so a read up to such a boundary either works whole or not at all. */
enum { PIECE = 4096 };

bool caller_read(const struct caller *caller, uint64_t address, void *bytes, size_t len)
{
    struct iovec here = {.iov_base = bytes, .iov_len = len};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's */
    struct iovec there = {.iov_base = (void *)(uintptr_t)address, .iov_len = len};
    ssize_t got = process_vm_readv((pid_t)caller->call.pid, &here, 1, &there, 1, 0);
    if (got >= 0 && (size_t)got < len)
        errno = EFAULT;
    return got == (ssize_t)len;
}

char *caller_read_text(const struct caller *caller, uint64_t address, size_t limit)
{
    AUTO_FREE char *text = mem_alloc(limit);
    for (size_t len = 0, piece; len < limit; len += piece) {
        piece = PIECE - (address + len) % PIECE;
        piece = piece < limit - len ? piece : limit - len;
        if (!caller_read(caller, address + len, text + len, piece))
            return NULL;
        if (memchr(text + len, '\0', piece))
            return text_copy(text);
    }
    errno = ENAMETOOLONG;
    return NULL;
}

int caller_open_fd(const struct caller *caller, int fd)
{
    AUTO_FREE char *link = fd == AT_FDCWD ? text_format("/proc/%u/cwd", caller->call.pid)
                                          : text_format("/proc/%u/fd/%d", caller->call.pid, fd);
    int opened = open(link, O_PATH | O_CLOEXEC);
    if (opened < 0 && errno == ENOENT)
        errno = EBADF;
    return opened;
}

/* Here these would name the supervisor's own descriptors. The C library uses them for lchmod(). */
static const char *after_own_fd(const char *path, int *fd)
{
    static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (int number = 0; number < (int)COUNT_OF(streams); number++) {
        if (text_equal(path, streams[number])) {
            *fd = number;
            return "";
        }
    }
    if (text_starts(path, "/proc/self/cwd/")) {
        *fd = AT_FDCWD;
        return text_after(path, "cwd/");
    }
    for (const char *const *prefix = WORDS("/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/");
         *prefix; prefix++) {
        if (!text_starts(path, *prefix))
            continue;
        const char *rest = path + strlen(*prefix);
        AUTO_FREE char *digits = text_slice(rest, strcspn(rest, "/"));
        long number;
        if (!text_to_number(digits, 0, INT_MAX, &number))
            return NULL;
        *fd = (int)number;
        rest += strlen(digits);
        return rest + strspn(rest, "/");
    }
    return NULL;
}

int caller_open_path(const struct caller *caller, int at, const char *path, bool follow)
{
    const char *rest = after_own_fd(path, &at);
    if (rest && !*rest)
        return caller_open_fd(caller, at);
    path = rest ? rest : path;
    AUTO_FD folder = path[0] == '/' ? -1 : caller_open_fd(caller, at);
    if (folder < 0 && path[0] != '/')
        return -1;
    /* The links in /proc lead into other mount namespaces, where a path means something else. */
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW),
                           .resolve = RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

bool caller_still_waits(const struct caller *caller)
{
    return ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &caller->call.id) == 0;
}
