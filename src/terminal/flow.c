#include "terminal/flow.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/mem.h"

enum { CHUNK = 64 * KIB, RETRY_MS = 50 };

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
    flow_close(flow);
    flow->listener.broke(flow->listener.arg);
}

static void on_retry(int fd, short what, void *arg)
{
    struct flow *flow = arg;
    flow_allow(flow, flow->reads, flow->writes);
}

static bool has_to_wait(struct flow *flow)
{
    if (flow->listener.may_move(flow->listener.arg))
        return false;
    event_del(flow->readable);
    event_del(flow->writable);
    clock_arm(flow->retry, RETRY_MS);
    return true;
}

/* A pipe that other programs share may block, and has to stay so. But one that is ready takes
 * PIPE_BUF bytes at once. */
static void on_writable(int fd, short what, void *arg)
{
    struct flow *flow = arg;
    if (has_to_wait(flow))
        return;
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
    ssize_t got = read(flow->from, bytes, sizeof bytes);
    if (got == 0 || (got < 0 && !fd_would_block())) {
        break_off(flow);
    } else if (got > 0 && flow->listener.passes(flow->listener.arg, bytes, (size_t)got)) {
        buf_add(&flow->unwritten, bytes, (size_t)got);
        if (flow->writes)
            on_writable(flow->to, EV_WRITE, flow);
    }
    return got > 0;
}

static void on_readable(int fd, short what, void *flow)
{
    if (!has_to_wait(flow))
        read_some(flow);
}

void flow_open(struct flow *flow, struct event_base *base, int from, int to,
               struct flow_listener listener)
{
    *flow = (struct flow){
        .from = from,
        .to = to,
        .listener = listener,
        .retry = clock_timer(base, on_retry, flow),
        .readable = clock_watch(base, from, on_readable, flow),
        .writable = mem_check(event_new(base, to, EV_WRITE | EV_PERSIST, on_writable, flow)),
    };
    flow_allow(flow, false, false);
}

void flow_add(struct flow *flow, const char *text)
{
    if (!flow->readable)
        return;
    buf_add_text(&flow->unwritten, text);
    /* Any failure shows again in the loop, from where the listener is told. */
    bool is_free = flow->writes && flow->listener.may_move(flow->listener.arg);
    ssize_t sent = is_free ? write(flow->to, buf_text(&flow->unwritten), flow->unwritten.len) : 0;
    buf_consume(&flow->unwritten, sent > 0 ? (size_t)sent : 0);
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
    clock_release(&flow->retry);
    buf_free(&flow->unwritten);
}
