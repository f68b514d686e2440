#include "base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

const char os_utf8_locale[] = "C.UTF-8";
/* A build for tests does without these, so that the paths for macOS get run. */
#ifndef AWS_MCP_LIKE_MACOS
#define AWS_MCP_LIKE_MACOS 0
#endif
const bool os_loaded_fork_is_safe = !AWS_MCP_LIKE_MACOS;
const bool os_can_poll_terminals = !AWS_MCP_LIKE_MACOS;
const bool os_can_adopt_orphans = !AWS_MCP_LIKE_MACOS;

bool os_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC) == 0;
}

bool os_socket_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

bool os_is_nameless_pipe(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 && system.f_type == PIPEFS_MAGIC;
}

void os_close_from(int first)
{
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
    for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd < limit; fd++)
        close((int)fd);
}

/* select(2) rejects a closed descriptor inside the process's table, and ignores one beyond it. */
static bool is_inside_fd_table(int closed_fd)
{
    AUTO_FREE fd_mask *set = mem_alloc(((size_t)closed_fd / NFDBITS + 1) * sizeof *set);
    set[closed_fd / NFDBITS] = (fd_mask)(1UL << (closed_fd % NFDBITS));
    return select(closed_fd + 1, (fd_set *)set, NULL, NULL, &(struct timeval){0}) < 0 &&
           errno == EBADF;
}

/* A jail has no /proc/self/fd, and trying every number up to the limit could take a million
 * calls. The table is only as long as the highest descriptor has needed, in steps of 64. */
int os_first_open_fd(int first)
{
    for (int fd = first;; fd++) {
        if (fcntl(fd, F_GETFD) >= 0)
            return fd;
        if (fd % NFDBITS == 0 && !is_inside_fd_table(fd))
            return -1;
    }
}

int os_open_nameless(int folder)
{
    return openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

int os_open_log(void)
{
    int fd = memfd_create("log", MFD_CLOEXEC);
    if (fd >= 0)
        fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

bool os_give_name(int fd, int folder, const char *name)
{
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, path, folder, name, AT_SYMLINK_FOLLOW) == 0;
}

long long os_change_time_ns(const struct stat *status)
{
    return status->st_ctim.tv_sec * 1000000000LL + status->st_ctim.tv_nsec;
}

char *os_file_identity(int folder, const char *name)
{
    struct statx status = {0};
    if (syscall(SYS_statx, folder, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW,
                STATX_INO | STATX_BTIME, &status) < 0)
        return NULL;
    return text_format("%llu-%lld.%u", (unsigned long long)status.stx_ino,
                       (long long)status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

char *os_program_path(void)
{
    return path_read_link("/proc/self/exe");
}

void os_hide_memory(void)
{
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}

void os_adopt_orphans(void)
{
    if (os_can_adopt_orphans)
        prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
}

void os_die_with_parent(void)
{
    if (!AWS_MCP_LIKE_MACOS)
        prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
}

/* The mark is a lower hard limit on file locks: Linux does not enforce that limit, children inherit
 * it, and no unprivileged process can raise it. */
void os_mark_process(void)
{
    struct rlimit locks;
    if (getrlimit(RLIMIT_LOCKS, &locks) < 0 || !locks.rlim_max)
        return;
    locks.rlim_cur = locks.rlim_max = locks.rlim_max > INT_MAX ? INT_MAX : locks.rlim_max - 1;
    setrlimit(RLIMIT_LOCKS, &locks);
}

bool os_is_marked(pid_t pid)
{
    struct rlimit ours, theirs;
    return getrlimit(RLIMIT_LOCKS, &ours) == 0 && prlimit(pid, RLIMIT_LOCKS, NULL, &theirs) == 0 &&
           theirs.rlim_max < ours.rlim_max;
}

void os_identify_senders(int socket)
{
    int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
}

ssize_t os_receive_with_sender(int socket, void *bytes, size_t len, pid_t *sender)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(struct ucred))];
    } control;
    struct iovec data = {.iov_base = bytes, .iov_len = len};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t got = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    struct ucred credentials = {0};
    if (got > 0 && CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_CREDENTIALS)
        memcpy(&credentials, control.space + CMSG_LEN(0), sizeof credentials);
    *sender = credentials.pid;
    return got;
}

void os_set_tcp_patience(int socket, int probe_seconds, int silence_ms)
{
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &probe_seconds, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &probe_seconds, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &silence_ms, sizeof(int));
}
