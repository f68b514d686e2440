#include "base/os.h"

#include <fcntl.h>
#include <libproc.h>
#include <mach-o/dyld.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/clonefile.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/text.h"

/* A socket pair starts with 8 KiB, and the server writes each control message without waiting. This
 * is twice the resolver's longest answer, and more than a permit's rules can take on Linux. */
enum { SOCKET_BUFFER = 512 * KIB };

const char os_utf8_locale[] = "en_US.UTF-8";
const bool os_loaded_fork_is_safe = false;
const bool os_can_poll_terminals = false;
const bool os_can_adopt_orphans = false;

/* Without threads, no fork can come between the creation and this. */
static bool close_on_exec(const int ends[2])
{
    return fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

bool os_pipe(int ends[2])
{
    return pipe(ends) == 0 && close_on_exec(ends);
}

/* If the system refuses, the socket still works for all but long messages. */
static void raise_buffers(int socket)
{
    int size = SOCKET_BUFFER;
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &size, sizeof size);
    setsockopt(socket, SOL_SOCKET, SO_RCVBUF, &size, sizeof size);
}

bool os_socket_pair(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return false;
    raise_buffers(ends[0]);
    raise_buffers(ends[1]);
    return close_on_exec(ends);
}

/* Returns how many there are. The caller frees `*open_fds`. */
static int list_open_fds(struct proc_fdinfo **open_fds)
{
    int size = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, NULL, 0);
    *open_fds = mem_alloc(size > 0 ? (size_t)size : 0);
    return proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, *open_fds, size) / (int)sizeof **open_fds;
}

void os_close_from(int first)
{
    AUTO_FREE struct proc_fdinfo *open_fds = NULL;
    for (int i = 0, count = list_open_fds(&open_fds); i < count; i++)
        if (open_fds[i].proc_fd >= first)
            close(open_fds[i].proc_fd);
}

int os_first_open_fd(int first)
{
    AUTO_FREE struct proc_fdinfo *open_fds = NULL;
    int lowest = -1;
    for (int i = 0, count = list_open_fds(&open_fds); i < count; i++)
        if (open_fds[i].proc_fd >= first && (lowest < 0 || open_fds[i].proc_fd < lowest))
            lowest = open_fds[i].proc_fd;
    return lowest;
}

bool os_is_nameless_pipe(int fd)
{
    return false;
}

char *os_file_identity(int folder, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return NULL;
    return text_format("%llu-%ld.%ld", status.st_ino, status.st_birthtimespec.tv_sec,
                       status.st_birthtimespec.tv_nsec);
}

int os_open_nameless(int folder)
{
    return -1;
}

int os_open_log(void)
{
    return -1;
}

bool os_give_name(int fd, int folder, const char *name)
{
    return fclonefileat(fd, folder, name, 0) == 0;
}

long long os_change_time_ns(const struct stat *status)
{
    return status->st_ctimespec.tv_sec * 1000000000LL + status->st_ctimespec.tv_nsec;
}

char *os_program_path(void)
{
    uint32_t size = 0;
    _NSGetExecutablePath(NULL, &size);
    AUTO_FREE char *path = mem_alloc(size);
    return _NSGetExecutablePath(path, &size) == 0 ? realpath(path, NULL) : NULL;
}

bool os_can_read_environment(pid_t pid)
{
    size_t size = (size_t)sysconf(_SC_ARG_MAX);
    AUTO_FREE char *block = mem_alloc(size);
    int name[] = {CTL_KERN, KERN_PROCARGS2, pid};
    return sysctl(name, COUNT_OF(name), block, &size, NULL, 0) == 0;
}

void os_hide_memory(void)
{
    /* Reading another process already takes an entitlement here. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

/* macOS has neither of these. The keeper's walk of the tree and the process group stand in. */
void os_adopt_orphans(void)
{
}

void os_die_with_parent(void)
{
}

/* With no adoption, nothing ever falls to the server, so it has no orphans to tell apart. */
void os_mark_process(void)
{
}

bool os_is_marked(pid_t pid)
{
    return false;
}

size_t os_live_children(pid_t parent, pid_t *pids, size_t max)
{
    int bytes = proc_listpids(PROC_PPID_ONLY, (uint32_t)parent, pids, (int)(max * sizeof *pids));
    size_t count = 0;
    for (int i = 0; i < bytes / (int)sizeof *pids; i++) {
        /* This call fails for a zombie. */
        struct proc_bsdinfo info;
        if (pids[i] > 0 && proc_pidinfo(pids[i], PROC_PIDTBSDINFO, 0, &info, sizeof info) > 0)
            pids[count++] = pids[i];
    }
    return count;
}

/* Only a forked worker is known by what it sends, and there is no fork server here. */
void os_identify_senders(int socket)
{
}

ssize_t os_receive_with_sender(int socket, void *bytes, size_t len, pid_t *sender)
{
    *sender = 0;
    return recv(socket, bytes, len, MSG_DONTWAIT);
}

void os_set_tcp_patience(int socket, int probe_seconds, int silence_ms)
{
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPALIVE, &probe_seconds, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &probe_seconds, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){2}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_RXT_CONNDROPTIME, &(int){silence_ms / 1000}, sizeof(int));
}
