/* SERVING   The program runs, and each shim gets its run and then its exit status.
 * STOPPING  The broker was stopped, or the program has ended. No shim is heard or answered any
 *           more, so a script neither goes on past an `aws` nor sees the end of its output. The
 *           runs are stopped first, so that none mistakes a killed writer for the end of its input.
 *           The program is killed once they have ended, or after LAST_WORDS_MS. */
#include "broker/broker.h"

#include <errno.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os.h"
#include "base/text.h"

enum { MAX_SHIMS = 1024, MAX_HELD_BYTES = 64 * MIB, MAX_NOTICE = 4 * KIB };
/* For the filters of a script to pass on what a stopped run still prints. */
enum { LAST_WORDS_MS = 300 };

enum broker_state { BROKER_SERVING, BROKER_STOPPING };

struct shim {
    LIST_ENTRY(shim) link;
    struct broker *broker;
    int fd;
    struct event *event;
    struct buf message;
    size_t held_bytes;
    struct wire_request request;
    struct process *run;
};

struct broker {
    struct process process;
    enum broker_state state;
    struct event_base *base;
    struct broker_runs runs;
    int channel, listener;
    char *socket_path; /* of the listener, if there is one */
    struct event *watch, *arrivals, *last_words;
    LIST_HEAD(, shim) shims;
    size_t shim_count, run_count, held_bytes;

    struct process *program; /* NULL once it has ended */
    struct process_end end;
    char *problem;
};

/* It must have no run. */
static void shim_free(struct shim *shim)
{
    LIST_REMOVE(shim, link);
    shim->broker->shim_count--;
    shim->broker->held_bytes -= shim->held_bytes;
    clock_release(&shim->event);
    fd_close(&shim->fd);
    buf_free(&shim->message);
    wire_request_free(&shim->request);
    free(shim);
}

static void finish(struct broker *broker)
{
    for (struct shim *shim = LIST_FIRST(&broker->shims), *next; shim; shim = next) {
        next = LIST_NEXT(shim, link);
        shim_free(shim);
    }
    clock_release(&broker->watch);
    clock_release(&broker->last_words);
    clock_release(&broker->arrivals);
    fd_close(&broker->channel);
    fd_close(&broker->listener);
    if (broker->socket_path)
        unlink(broker->socket_path);
    free(broker->socket_path);
    AUTO_FREE char *problem = broker->problem;
    struct process_end end = broker->end;
    end.problem = problem;
    struct process_listener listener = broker->process.listener;
    free(broker);
    process_tell(listener, &end);
}

/* Takes the next step of STOPPING, if no run is left to wait for. */
static void go_on_stopping(struct broker *broker)
{
    if (broker->run_count)
        return;
    if (broker->program)
        process_stop(broker->program);
    else
        finish(broker);
}

/* Replies are far smaller than a socket's buffer, so only a forged shim can miss one. */
static void send_notice(const struct shim *shim, struct buf *notice)
{
    buf_truncate(notice, MAX_NOTICE);
    fd_send_now(shim->fd, buf_text(notice), notice->len + 1, NULL, 0);
}

static void send_end(struct shim *shim, int code, const char *problem)
{
    AUTO_BUF reply = {0};
    if (problem)
        buf_printf(&reply, "aws: %.*s\n", MAX_NOTICE, problem);
    buf_add_char(&reply, '\0');
    buf_add_char(&reply, (char)code);
    fd_send_now(shim->fd, reply.data, reply.len, NULL, 0);
    shim_free(shim);
}

static void on_run_end(void *arg, const struct process_end *end)
{
    struct shim *shim = arg;
    struct broker *broker = shim->broker;
    shim->run = NULL;
    broker->run_count--;
    if (broker->state != BROKER_SERVING)
        go_on_stopping(broker);
    else
        send_end(shim, end->code, end->problem);
}

static void refuse(struct shim *shim, const char *problem)
{
    send_notice(shim, &(struct buf){0});
    send_end(shim, EXIT_CANNOT_RUN, problem);
}

static void start_run(struct shim *shim)
{
    AUTO_BUF notice = {0};
    struct broker *broker = shim->broker;
    broker->run_count++;
    shim->run = broker->runs.start(broker->runs.arg, &shim->request, &notice,
                                   (struct process_listener){on_run_end, shim});
    send_notice(shim, &notice);
    wire_request_free(&shim->request);
    buf_free(&shim->message);
}

static void on_shim_readable(int fd, short what, void *arg)
{
    struct shim *shim = arg;
    ssize_t got = fd_receive(fd, &shim->message, WIRE_MAX_BYTES, &shim->request.fds);
    if (got < 0 && fd_would_block())
        return;
    if (got < 0 && errno == EMFILE && !shim->run) {
        refuse(shim, "too many open descriptors for aws-mcp to take over");
        return;
    }
    if (shim->run && got > 0 && !shim->request.fds.count) {
        if (shim->run->pause)
            shim->run->pause(shim->run, shim->message.data[got - 1] == WIRE_PAUSED);
        buf_free(&shim->message);
        return;
    }
    if (shim->run) { /* it has died */
        event_del(shim->event);
        process_stop(shim->run);
        return;
    }
    if (got <= 0) {
        shim_free(shim);
        return;
    }
    shim->held_bytes += (size_t)got;
    shim->broker->held_bytes += (size_t)got;
    enum wire_status status = wire_decode(shim->message.data, shim->message.len, &shim->request);
    if (status == WIRE_MALFORMED)
        refuse(shim, "aws-mcp received a malformed request");
    else if (status == WIRE_TOO_LARGE)
        refuse(shim, "the arguments and variables pass the limit of 4 MiB or 200,000 words");
    else if (shim->broker->held_bytes > MAX_HELD_BYTES)
        refuse(shim, "the unfinished aws commands of this call pass the limit of 64 MiB");
    else if (status == WIRE_COMPLETE)
        start_run(shim);
}

static bool is_stream_socket(int fd)
{
    int type = 0;
    socklen_t size = sizeof type;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

/* Takes over `fd`. */
static void welcome(struct broker *broker, int fd, bool is_feed)
{
    fd_set_nonblocking(fd); /* on macOS, fd_send_now() relies on it */
    fd_send_now(fd, &(char){WIRE_WELCOME}, 1, NULL, 0);
    if (is_feed) {
        broker->runs.take_feed(broker->runs.arg, fd);
        return;
    }
    struct shim *shim = mem_alloc(sizeof *shim);
    *shim = (struct shim){.broker = broker, .fd = fd};
    LIST_INSERT_HEAD(&broker->shims, shim, link);
    if (++broker->shim_count > MAX_SHIMS)
        refuse(shim, "more than the limit of 1,024 aws commands are unfinished in this call");
    else
        shim->event = clock_watch(broker->base, fd, on_shim_readable, shim);
}

static void on_arrival(int listener, short what, void *arg)
{
    struct broker *broker = arg;
    int fd = fd_accept(listener);
    if (fd >= 0) {
        welcome(broker, fd, false);
    } else if (!fd_would_block()) {
        clock_release(&broker->arrivals);
        fd_close(&broker->listener); /* shims then use the channel */
    }
}

static void on_channel_readable(int fd, short what, void *arg)
{
    struct broker *broker = arg;
    AUTO_BUF byte = {0};
    struct fd_map received = {0};
    ssize_t got = fd_receive(fd, &byte, 1, &received);
    if (got == 0)
        event_del(broker->watch); /* no program holds the other end any more */
    if (got <= 0 || received.count != 1 || !is_stream_socket(received.here[0])) {
        fd_map_close(&received);
        return;
    }
    welcome(broker, received.here[0], byte.data[0] == WIRE_FROM_PYTHON);
}

static void stop_runs(struct broker *broker)
{
    if (broker->state == BROKER_STOPPING)
        return;
    broker->state = BROKER_STOPPING;
    broker->runs.stopping(broker->runs.arg);
    event_del(broker->watch);
    clock_release(&broker->arrivals);
    clock_arm(broker->last_words, LAST_WORDS_MS);
    struct shim *shim;
    LIST_FOREACH (shim, &broker->shims, link) {
        event_del(shim->event);
        process_stop(shim->run);
    }
}

static void broker_stop(struct process *process)
{
    struct broker *broker = (struct broker *)process;
    stop_runs(broker);
    if (!broker->run_count)
        process_stop(broker->program);
}

static void on_last_words_over(int fd, short what, void *broker)
{
    process_stop(((struct broker *)broker)->program);
}

static void on_orphans(void *broker)
{
    broker_stop(broker);
}

static void on_program_end(void *arg, const struct process_end *end)
{
    struct broker *broker = arg;
    broker->program = NULL;
    broker->end = *end;
    broker->problem = text_copy(end->problem);
    stop_runs(broker);
    go_on_stopping(broker);
}

struct process *broker_start(struct spawner *spawner, const struct child_spec *spec,
                             struct broker_runs runs, struct process_listener listener)
{
    int ends[2];
    if (!os_socket_pair(ends))
        return child_refuse(spawner, text_errno("cannot start %s", spec->program), listener);
    AUTO_FD theirs = ends[1];
    struct event_base *base = spawner_base(spawner);
    struct broker *broker = mem_alloc(sizeof *broker);
    *broker = (struct broker){
        .process = {broker_stop, listener},
        .base = base,
        .runs = runs,
        .channel = ends[0],
        .listener = runs.socket_path ? fd_open_local(runs.socket_path, true) : -1,
        .watch = clock_watch(base, ends[0], on_channel_readable, broker),
        .last_words = clock_timer(base, on_last_words_over, broker),
    };
    if (broker->listener >= 0) {
        broker->socket_path = text_copy(runs.socket_path);
        broker->arrivals = clock_watch(base, broker->listener, on_arrival, broker);
    }
    struct fd_map fds = *spec->fds;
    fd_map_set(&fds, WIRE_CHANNEL_FD, theirs);
    struct child_spec with_channel = *spec;
    with_channel.fds = &fds;
    with_channel.channel = &theirs;
    with_channel.left_orphans = on_orphans;
    broker->program =
        child_start(spawner, &with_channel, (struct process_listener){on_program_end, broker});
    broker->process.keeper = broker->program->keeper;
    return &broker->process;
}
