#include "proc/pipe_reader.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/os.h"

/* A pipe can be grown to 1 MiB. The bound is for a writer that is still going. */
enum { CHUNK = 65536, MAX_LAST_READS = 32 };

static ssize_t pass_on(const struct pipe_reader *reader, int fd)
{
    char chunk[CHUNK];
    ssize_t got = read(fd, chunk, sizeof chunk);
    if (got > 0)
        reader->take(reader->arg, chunk, (size_t)got);
    return got;
}

static void on_readable(int fd, short what, void *arg)
{
    struct pipe_reader *reader = arg;
    ssize_t got = pass_on(reader, fd);
    if (got == 0 || (got < 0 && !fd_would_block()))
        pipe_reader_close(reader);
}

int pipe_reader_open(struct pipe_reader *reader, struct event_base *base, pipe_reader_fn *take,
                     void *arg)
{
    int ends[2];
    if (!os_pipe(ends))
        return -1;
    fd_set_nonblocking(ends[0]);
    *reader = (struct pipe_reader){
        .event = clock_watch(base, ends[0], on_readable, reader), .take = take, .arg = arg};
    return ends[1];
}

void pipe_reader_close(struct pipe_reader *reader)
{
    if (!reader->event)
        return;
    AUTO_FD fd = event_get_fd(reader->event);
    clock_release(&reader->event);
    for (int i = 0; i < MAX_LAST_READS && pass_on(reader, fd) > 0; i++)
        continue;
}

void pipe_reader_into_buf(void *buf, const char *bytes, size_t len)
{
    if (((struct buf *)buf)->len < PIPE_READER_BUF_MAX)
        buf_add(buf, bytes, len);
}
