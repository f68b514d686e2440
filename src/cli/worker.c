#include "cli/worker.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/os.h"
#include "broker/wire.h"
#include "proc/tree.h"

enum { STOP_WAIT_MS = 1000 };

struct warm_run {
    struct process process;
    struct process_listener listener;
    int channel;
    struct event *event;
    struct warm_news news;
    pid_t pid; /* as the kernel reports it, so also from another PID namespace */
};

void warm_news_add(struct warm_news *news, const char *bytes, size_t len)
{
    for (size_t i = 0; i < len && !news->ended && !news->garbled; i++) {
        if (!news->kind) {
            news->kind = bytes[i];
            news->garbled = news->started ? bytes[i] != 'X' && bytes[i] != 'L' : bytes[i] != 'S';
            news->started = true;
            continue;
        }
        news->ended = news->kind != 'S';
        news->left_processes = news->kind == 'L';
        news->code = (unsigned char)bytes[i];
        news->kind = 0;
    }
}

/* Returns whether the copy is still there. */
static bool read_news(struct warm_run *run)
{
    char bytes[4];
    pid_t sender;
    ssize_t got = os_receive_with_sender(run->channel, bytes, sizeof bytes, &sender);
    if (got <= 0)
        return got < 0 && fd_would_block();
    if (!run->news.started)
        run->pid = sender;
    warm_news_add(&run->news, bytes, (size_t)got);
    return true;
}

/* While the copy holds its end of the channel, the process id is still its own. */
static bool is_running(const struct warm_run *run)
{
    return run->pid > 0 && !(fd_poll(run->channel, POLLIN, 0) & POLLHUP);
}

/* The copy adopts its orphans, so all that it started is found below it. */
static void kill_copy(const struct warm_run *run)
{
    if (!is_running(run))
        return;
    kill(run->pid, SIGSTOP);
    tree_kill_below(run->pid);
    kill(run->pid, SIGKILL);
    fd_poll(run->channel, 0, STOP_WAIT_MS);
}

static void warm_run_free(struct warm_run *run)
{
    clock_release(&run->event);
    fd_close(&run->channel);
    free(run);
}

static void warm_run_stop(struct process *process)
{
    struct warm_run *run = (struct warm_run *)process;
    /* From here on the copy cannot announce its start, and so does not start. */
    shutdown(run->channel, SHUT_RD);
    read_news(run);
    kill_copy(run);
    warm_run_free(run);
}

static void warm_run_interrupt(struct process *process)
{
    const struct warm_run *run = (struct warm_run *)process;
    if (is_running(run))
        kill(run->pid, SIGINT);
}

static void on_readable(int fd, short what, void *arg)
{
    struct warm_run *run = arg;
    if (read_news(run) && !run->news.ended && !run->news.garbled)
        return;
    struct process_end end = {.code = run->news.code, .had_orphans = run->news.left_processes};
    if (!run->news.ended) {
        end.code = EXIT_BY_SIGNAL + SIGKILL;
        end.never_ran = !run->news.started;
        end.problem = "the AWS CLI's process died in mid-run. The command may or may not have "
                      "taken effect, so it was not repeated: check before you run it again.";
    }
    if (run->news.left_processes || run->news.garbled)
        kill_copy(run);
    struct process_listener listener = run->listener;
    warm_run_free(run);
    listener.ended(listener.arg, &end);
}

static bool send_request(int channel, const struct cli_launch *launch)
{
    mode_t own_umask = umask(0);
    umask(own_umask);
    const struct wire_request request = {
        .folder = (char *)launch->folder,
        .argv = *launch->argv,
        .env = *launch->env,
        .umask = launch->umask ? *launch->umask : own_umask,
        .fds = *launch->fds,
    };
    AUTO_BUF message = {0};
    wire_encode(&request, &message);
    /* One too large for the socket's buffer arrives in part, which the copy never runs. */
    return fd_send(channel, message.data, message.len, request.fds.here, request.fds.count) ==
           (ssize_t)message.len;
}

struct process *warm_run_start(struct event_base *base, int channel,
                               const struct cli_launch *launch, struct process_listener listener)
{
    fd_set_nonblocking(channel);
    os_identify_senders(channel);
    if (!send_request(channel, launch)) {
        fd_close(&channel);
        return NULL;
    }
    struct warm_run *run = mem_alloc(sizeof *run);
    *run = (struct warm_run){
        .process = {warm_run_stop, warm_run_interrupt},
        .listener = listener,
        .channel = channel,
        .event = clock_watch(base, channel, on_readable, run),
    };
    return &run->process;
}
