#include "terminal/flow.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/mem.h"

enum { CHUNK = 64 * KIB };

static void watch_if(struct event *event, bool is_wanted)
{
    if (is_wanted)
        event_add(event, NULL);
    else
        event_del(event);
}

void flow_allow(struct flow *flow, bool reads, bool writes)
{
    if (!flow->readable)
        return;
    flow->reads = reads;
    flow->writes = writes;
    watch_if(flow->readable, reads && (!writes || !flow->unwritten.len));
    watch_if(flow->writable, writes && flow->unwritten.len);
}

static void break_off(struct flow *flow)
{
    struct flow_options options = flow->options;
    flow_close(flow);
    options.broke(options.arg);
}

/* A pipe that other programs share may block, and has to stay so. But one that is ready takes
 * PIPE_BUF bytes at once. */
static void on_writable(int fd, short what, void *arg)
{
    struct flow *flow = arg;
    struct buf *bytes = &flow->unwritten;
    bool may_block = !(fcntl(fd, F_GETFL) & O_NONBLOCK);
    size_t done = 0;
    ssize_t sent = 0;
    while (done < bytes->len && sent >= 0 && (!may_block || fd_poll(fd, POLLOUT, 0))) {
        size_t left = bytes->len - done;
        sent = write(fd, bytes->data + done, may_block && left > PIPE_BUF ? PIPE_BUF : left);
        done += sent > 0 ? (size_t)sent : 0;
    }
    if (sent < 0 && !fd_would_block()) {
        break_off(flow);
        return;
    }
    buf_consume(bytes, done);
    flow_allow(flow, flow->reads, flow->writes);
}

/* Returns whether it has read something. */
static bool read_some(struct flow *flow)
{
    char bytes[CHUNK];
    ssize_t got = read(flow->options.from, bytes, sizeof bytes);
    if (got == 0 || (got < 0 && !fd_would_block())) {
        break_off(flow);
    } else if (got > 0 && flow->options.passes(flow->options.arg, bytes, (size_t)got)) {
        buf_add(&flow->unwritten, bytes, (size_t)got);
        if (flow->writes)
            on_writable(flow->options.to, EV_WRITE, flow);
    }
    return got > 0;
}

static void on_readable(int fd, short what, void *flow)
{
    read_some(flow);
}

void flow_open(struct flow *flow, struct event_base *base, struct flow_options options)
{
    *flow = (struct flow){
        .options = options,
        .readable = clock_watch(base, options.from, on_readable, flow),
        .writable =
            mem_check(event_new(base, options.to, EV_WRITE | EV_PERSIST, on_writable, flow)),
    };
    flow_allow(flow, false, false);
}

void flow_add(struct flow *flow, const char *text)
{
    if (flow->readable)
        buf_add_text(&flow->unwritten, text);
    flow_allow(flow, flow->reads, flow->writes);
}

bool flow_drain(struct flow *flow)
{
    while (flow->readable && !flow->unwritten.len && read_some(flow))
        continue;
    return !flow->unwritten.len;
}

void flow_close(struct flow *flow)
{
    clock_release(&flow->readable);
    clock_release(&flow->writable);
    buf_free(&flow->unwritten);
}
