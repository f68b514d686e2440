#include "cli/plugin_channel.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/os.h"
#include "broker/wire.h"
#include "gateway/control.h"

_Static_assert((int)CONTROL_FD == WIRE_CHANNEL_FD,
               "no command hands aws a descriptor of this number");

/* The longest report lists every word of the longest command as hidden. */
enum { MAX_LINE = 2 * MIB, CHUNK = 16 * KIB, MAX_LAST_READS = MAX_LINE / CHUNK };
/* No descriptor of a command has this number. */
enum { RULESET_NUMBER = FD_NUMBER_LIMIT };

static void answer(struct worker *worker, bool is_yes)
{
    send(((struct plugin_channel *)worker)->fd, is_yes ? "y" : "n", 1, MSG_DONTWAIT);
}

static void hang_up(struct worker *worker)
{
    shutdown(((struct plugin_channel *)worker)->fd, SHUT_WR);
}

bool plugin_channel_has_worker(pid_t pid, int fd)
{
    return pid > 1 && !(fd_poll(fd, POLLIN, 0) & POLLHUP);
}

static void pause_group(struct worker *worker, bool is_paused)
{
    const struct plugin_channel *channel = (struct plugin_channel *)worker;
    if (plugin_channel_has_worker(channel->sender, channel->fd))
        kill(-channel->sender, is_paused ? SIGSTOP : SIGCONT);
}

static void stop_listening(struct plugin_channel *channel)
{
    channel->closed = true;
    event_del(channel->readable);
}

static void take_line(struct plugin_channel *channel, const char *line, size_t len, bool tell)
{
    struct plugin_report report = {0};
    bool valid =
        plugin_report_parse(line, len, &report) && !channel->ended &&
        (report.event == PLUGIN_READY || report.event == PLUGIN_STARTED) != channel->started;
    /* Even after nonsense, nobody else may take the command. */
    channel->started = !valid || report.event != PLUGIN_READY;
    if (!valid)
        stop_listening(channel);
    else if (tell && channel->worker.listener.heard)
        channel->worker.listener.heard(channel->worker.listener.arg, &report);
    if (valid && report.event == PLUGIN_ENDED) {
        channel->ended = true;
        channel->last = report;
    } else {
        plugin_report_free(&report);
    }
}

/* Returns whether there may be more to read. */
static bool read_some(struct plugin_channel *channel, bool tell)
{
    char bytes[CHUNK];
    pid_t sender = 0;
    ssize_t got = os_receive_with_sender(channel->fd, bytes, sizeof bytes, &sender);
    if (got < 0 && fd_would_block())
        return false;
    if (got > 0 && !channel->started && sender)
        channel->worker.pid = channel->sender = sender;
    if (got <= 0 || channel->incoming.len > MAX_LINE) {
        stop_listening(channel);
        return false;
    }
    const char *at = bytes, *end = bytes + got;
    for (const char *newline; !channel->closed && (newline = memchr(at, '\n', (size_t)(end - at)));
         at = newline + 1) {
        buf_add(&channel->incoming, at, (size_t)(newline - at));
        AUTO_BUF line = channel->incoming;
        channel->incoming = (struct buf){0};
        take_line(channel, buf_text(&line), line.len, tell);
    }
    buf_add(&channel->incoming, at, (size_t)(end - at));
    return !channel->closed;
}

static void on_readable(int fd, short what, void *arg)
{
    struct plugin_channel *channel = arg;
    read_some(channel, true);
    channel->changed(&channel->worker);
}

static void on_writable(int fd, short what, void *arg)
{
    struct plugin_channel *channel = arg;
    struct buf *message = &channel->outgoing;
    ssize_t sent = fd_send(fd, message->data, message->len, channel->unsent_fds.here,
                           channel->unsent_fds.count);
    if (sent < 0 && !fd_would_block()) {
        hang_up(&channel->worker); /* a worker never runs a part of a request */
        return;
    }
    if (sent > 0) {
        channel->unsent_fds.count = 0;
        buf_consume(message, (size_t)sent);
    }
    if (message->len)
        event_add(channel->writable, NULL);
    else
        buf_free(message);
}

/* A warm worker reports that it has started only once it has read the command. So if it has died
 * unnoticed, the command is declined and not lost. */
static bool assign(struct worker *worker, const struct launch *launch, const struct strv *env,
                   struct worker_listener listener)
{
    struct plugin_channel *channel = (struct plugin_channel *)worker;
    if (channel->started || channel->closed)
        return false;
    worker->listener = listener;
    plugin_channel_send(channel, launch, env);
    return true;
}

void plugin_channel_open(struct plugin_channel *channel, struct event_base *base, int fd,
                         struct worker_listener listener, struct plugin_channel_owner owner)
{
    fd_set_nonblocking(fd);
    os_identify_senders(fd);
    *channel = (struct plugin_channel){
        .worker = {answer, hang_up, pause_group, owner.kill, listener, assign, owner.discard},
        .fd = fd,
        .ruleset = -1,
        .changed = owner.changed,
        .readable = clock_watch(base, fd, on_readable, channel),
        .writable = mem_check(event_new(base, fd, EV_WRITE, on_writable, channel)),
    };
}

bool plugin_channel_become_idle(struct plugin_channel *channel)
{
    struct worker_listener listener = channel->worker.listener;
    if (!channel->last.stays || channel->closed || channel->outgoing.len || !listener.idle)
        return false;
    struct process_end end = {.code = channel->last.code};
    channel->started = channel->ended = false;
    plugin_report_free(&channel->last);
    fd_close(&channel->ruleset);
    listener.idle(listener.arg, &end);
    return true;
}

void plugin_channel_send(struct plugin_channel *channel, const struct launch *launch,
                         const struct strv *env)
{
    channel->unsent_fds = launch->fds;
    if (launch->control >= 0)
        fd_map_set(&channel->unsent_fds, CONTROL_FD, launch->control);
    if (channel->ruleset >= 0)
        fd_map_set(&channel->unsent_fds, RULESET_NUMBER, channel->ruleset);
    const struct wire_request request = {
        .folder = launch->folder,
        .argv = launch->argv,
        .env = *env,
        .umask = launch->umask,
        .fds = channel->unsent_fds,
    };
    wire_encode(&request, &channel->outgoing);
    on_writable(channel->fd, EV_WRITE, channel);
}

void plugin_channel_drain(struct plugin_channel *channel, bool tell)
{
    for (int i = 0; i < MAX_LAST_READS && !channel->closed && read_some(channel, tell); i++)
        continue;
    stop_listening(channel);
    event_del(channel->writable);
}

void plugin_channel_close(struct plugin_channel *channel)
{
    clock_release(&channel->readable);
    clock_release(&channel->writable);
    fd_close(&channel->fd);
    fd_close(&channel->ruleset);
    buf_free(&channel->incoming);
    buf_free(&channel->outgoing);
    plugin_report_free(&channel->last);
}
