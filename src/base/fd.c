#include "base/fd.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/os.h"

enum { READ_SIZE = 65536, WANTED_FDS = 10240 };

union rights {
    struct cmsghdr header;
    /* Room for all that one message can carry, since macOS leaks what does not fit. */
    char space[sizeof(struct cmsghdr) + 512 * sizeof(int)];
};

void fd_map_set(struct fd_map *map, int there, int here)
{
    size_t i = 0;
    while (i < map->count && map->there[i] != there)
        i++;
    map->count += i == map->count;
    map->here[i] = here;
    map->there[i] = there;
}

int fd_map_get(const struct fd_map *map, int there)
{
    for (size_t i = 0; i < map->count; i++)
        if (map->there[i] == there)
            return map->here[i];
    return -1;
}

struct fd_map fd_map_streams(int in, int out, int err)
{
    return (struct fd_map){.count = 3, .here = {in, out, err}, .there = {0, 1, 2}};
}

int fd_map_limit(const struct fd_map *map)
{
    int limit = STDERR_FILENO + 1;
    for (size_t i = 0; i < map->count; i++)
        limit = map->there[i] >= limit ? map->there[i] + 1 : limit;
    return limit;
}

bool fd_map_duplicate(const struct fd_map *map, struct fd_map *copy)
{
    copy->count = 0;
    for (size_t i = 0; i < map->count; i++) {
        int fd = fcntl(map->here[i], F_DUPFD_CLOEXEC, 0);
        if (fd < 0) {
            fd_map_close(copy);
            return false;
        }
        fd_map_set(copy, map->there[i], fd);
    }
    return true;
}

void fd_map_close(struct fd_map *map)
{
    while (map->count)
        fd_close(&map->here[--map->count]);
}

void fd_close(int *fd)
{
    int error = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = error;
}

unsigned long fd_raise_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    unsigned long before = limit.rlim_cur;
    if (limit.rlim_cur < WANTED_FDS) {
        limit.rlim_cur = limit.rlim_max < WANTED_FDS ? limit.rlim_max : WANTED_FDS;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    return before;
}

int fd_open_null(void)
{
    return open("/dev/null", O_RDWR | O_CLOEXEC);
}

void fd_set_nonblocking(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

bool fd_would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

int fd_poll(int fd, short events, int ms)
{
    struct pollfd request = {.fd = fd, .events = events};
    while (poll(&request, 1, ms) < 0 && errno == EINTR)
        continue;
    return request.revents;
}

bool fd_has_no_reader(int fd)
{
    return fd_poll(fd, POLLOUT, 0) & (POLLERR | POLLHUP);
}

void fd_spoil(int pipe)
{
    /* A named pipe would keep the mark for its next use. */
    if (os_is_nameless_pipe(pipe))
        fchmod(pipe, S_IRUSR | S_IWUSR | S_ISVTX);
}

void fd_spoil_log(int file)
{
    fchmod(file, S_IRUSR | S_IWUSR | S_ISVTX);
}

bool fd_unspoil_log(int file)
{
    return fd_is_spoilt(file) && fchmod(file, S_IRUSR | S_IWUSR) == 0;
}

bool fd_is_spoilt(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && !S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX;
}

int fd_open_local(const char *path, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    errno = ENAMETOOLONG;
    int fd = strlen(path) < sizeof address.sun_path ? socket(AF_UNIX, SOCK_STREAM, 0) : -1;
    if (fd < 0)
        return -1;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    memcpy(address.sun_path, path, strlen(path));
    if (listens)
        fd_set_nonblocking(fd);
    if (listens
            ? bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0
            : connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        fd_close(&fd);
    return fd;
}

int fd_listen_tcp(const char *host, int *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)*port)};
    inet_pton(AF_INET, host, &address.sin_addr);
    int fd = socket(AF_INET, SOCK_STREAM, 0); /* macOS has no SOCK_CLOEXEC */
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 ||
        (*port && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0) ||
        bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) < 0)
        fd_close(&fd);
    *port = ntohs(address.sin_port);
    return fd;
}

int fd_accept(int listener)
{
    int fd = accept(listener, NULL, NULL); /* macOS has no accept4() */
    if (fd < 0 && errno == ECONNABORTED)
        errno = EAGAIN;
    if (fd >= 0) {
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        fd_set_nonblocking(fd);
    }
    return fd;
}

bool fd_write_all(int fd, const void *bytes, size_t len)
{
    for (const char *at = bytes; len;) {
        ssize_t written = write(fd, at, len);
        if (written < 0 && !fd_would_block())
            return false;
        if (written < 0) {
            fd_poll(fd, POLLOUT, -1);
            continue;
        }
        at += written;
        len -= (size_t)written;
    }
    return true;
}

ssize_t fd_read_some(int fd, struct buf *buf)
{
    char chunk[READ_SIZE];
    ssize_t got = read(fd, chunk, sizeof chunk);
    if (got > 0)
        buf_add(buf, chunk, (size_t)got);
    return got;
}

bool fd_copy(int from, int to)
{
    AUTO_BUF chunk = {0};
    ssize_t got;
    while ((got = fd_read_some(from, &chunk)) > 0 && fd_write_all(to, chunk.data, chunk.len))
        buf_truncate(&chunk, 0);
    return got == 0;
}

static ssize_t send_with(int flags, int socket, const void *bytes, size_t len, const int *fds,
                         size_t count)
{
    union rights rights;
    memset(&rights, 0, sizeof rights);
    struct iovec data = {.iov_base = (void *)bytes, .iov_len = len};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (count) {
        message.msg_control = &rights;
        message.msg_controllen = (socklen_t)CMSG_SPACE(count * sizeof *fds);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        rights.header.cmsg_len = (socklen_t)CMSG_LEN(count * sizeof *fds);
        memcpy(rights.space + CMSG_LEN(0), fds, count * sizeof *fds);
    }
    return sendmsg(socket, &message, flags);
}

ssize_t fd_send(int socket, const void *bytes, size_t len, const int *fds, size_t count)
{
    return send_with(0, socket, bytes, len, fds, count);
}

ssize_t fd_send_now(int socket, const void *bytes, size_t len, const int *fds, size_t count)
{
    return send_with(MSG_DONTWAIT, socket, bytes, len, fds, count);
}

/* Returns false if there were too many. */
static bool take_rights(const struct cmsghdr *header, struct fd_map *fds)
{
    bool all_fit = true;
    size_t count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    for (size_t i = 0; i < count; i++) {
        int fd;
        memcpy(&fd, CMSG_DATA(header) + i * sizeof fd, sizeof fd);
        /* No process that forks has threads, so no fork can come between the arrival and this. */
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        all_fit = fds->count < FD_MAP_MAX;
        if (all_fit)
            fds->here[fds->count++] = fd;
        else
            close(fd);
    }
    return all_fit;
}

ssize_t fd_receive(int socket, struct buf *buf, size_t max, struct fd_map *fds)
{
    char chunk[READ_SIZE];
    union rights rights;
    struct iovec data = {.iov_base = chunk, .iov_len = max < sizeof chunk ? max : sizeof chunk};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    ssize_t got = recvmsg(socket, &message, MSG_DONTWAIT);
    if (got < 0)
        return got;
    bool whole = !(message.msg_flags & MSG_CTRUNC);
    for (struct cmsghdr *at = CMSG_FIRSTHDR(&message); at; at = CMSG_NXTHDR(&message, at))
        if (at->cmsg_level == SOL_SOCKET && at->cmsg_type == SCM_RIGHTS)
            whole = take_rights(at, fds) && whole;
    if (!whole) {
        errno = EMFILE;
        return -1;
    }
    buf_add(buf, chunk, (size_t)got);
    return got;
}
