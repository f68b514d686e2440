#include "terminal/piped.h"

#include <fcntl.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"

bool piped_is_needed(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) &&
           (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static bool may_move(void *arg)
{
    const struct flow_listener *listener = &((struct piped *)arg)->listener;
    return listener->may_move(listener->arg);
}

static bool passes(void *arg, const char *bytes, size_t len)
{
    const struct flow_listener *listener = &((struct piped *)arg)->listener;
    return listener->passes(listener->arg, bytes, len);
}

static void on_broken(void *piped)
{
    fd_close(&((struct piped *)piped)->ours);
}

bool piped_open(struct piped *piped, struct event_base *base, int fd, struct flow_listener listener)
{
    int ends[2];
    *piped = (struct piped){.listener = listener};
    if (fstat(fd, &piped->target) < 0 || !os_pipe(ends))
        return false;
    AUTO_FREE char *name = text_format("/proc/self/fd/%d", fd);
    piped->ours = ends[0];
    piped->theirs = ends[1];
    piped->reopened = open(name, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    fd_set_nonblocking(piped->ours);
    flow_open(&piped->flow, base, piped->ours, piped->reopened < 0 ? fd : piped->reopened,
              (struct flow_listener){may_move, passes, on_broken, piped});
    return true;
}

bool piped_leads_to(const struct piped *piped, int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_dev == piped->target.st_dev &&
           status.st_ino == piped->target.st_ino;
}

void piped_close(struct piped *piped)
{
    flow_close(&piped->flow);
    fd_close(&piped->ours);
    fd_close(&piped->theirs);
    fd_close(&piped->reopened);
}
