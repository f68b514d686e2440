/* Preloaded into a server on Linux, it makes poll(2) treat /dev/tty as macOS does: as a descriptor
 * that is not valid. */
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#include <time.h>

enum { NS_PER_MS = 1000000 };

static bool is_dev_tty(int fd)
{
    struct stat tty, status;
    return stat("/dev/tty", &tty) == 0 && fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) &&
           status.st_rdev == tty.st_rdev;
}

int poll(struct pollfd *fds, nfds_t count, int ms)
{
    int refused = 0;
    for (nfds_t i = 0; i < count; i++) {
        fds[i].revents = is_dev_tty(fds[i].fd) ? POLLNVAL : 0;
        refused += fds[i].revents != 0;
    }
    struct timespec limit = {.tv_sec = ms / 1000, .tv_nsec = (long)(ms % 1000) * NS_PER_MS};
    return refused ? refused : ppoll(fds, count, ms < 0 ? NULL : &limit, NULL);
}
