#include "cli/warm_worker.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "cli/plugin_channel.h"
#include "proc/tree.h"

enum { DEATH_WAIT_MS = 1000 };

struct warm_worker {
    struct plugin_channel channel;
    struct spawner *spawner;
    bool is_being_killed;
    struct process *killer;
    struct event *gone; /* ends it from the loop, when there is nothing to kill */
};

/* A worker with no command exits when its channel closes. */
static void warm_discard(struct worker *worker)
{
    struct warm_worker *warm = (struct warm_worker *)worker;
    if (warm->killer) /* it is left to finish */
        warm->killer->listener = (struct process_listener){0};
    plugin_channel_close(&warm->channel);
    clock_release(&warm->gone);
    free(warm);
}

static void finish(struct warm_worker *warm)
{
    const struct plugin_channel *channel = &warm->channel;
    struct process_end end = {
        .code = channel->ended ? channel->last.code : EXIT_KILLED,
        .had_orphans = channel->last.orphans,
    };
    bool declined = !channel->started;
    struct worker_listener listener = channel->worker.listener;
    warm_discard(&warm->channel.worker);
    listener.ended(listener.arg, &end, declined);
}

/* In a helper process, with the channel as its input. The worker adopts its orphans, so all that it
 * started is found below it. */
static int kill_tree(void *arg)
{
    pid_t pid = *(pid_t *)arg;
    if (plugin_channel_has_worker(pid, STDIN_FILENO)) {
        kill(pid, SIGSTOP);
        tree_kill_below(pid);
        kill(pid, SIGKILL);
        fd_poll(STDIN_FILENO, 0, DEATH_WAIT_MS);
    }
    return 0;
}

static void on_killed(void *arg, const struct process_end *end)
{
    struct warm_worker *warm = arg;
    warm->killer = NULL;
    /* If there was no helper to be had, the worker itself must still not go on. */
    if (end->code && plugin_channel_has_worker(warm->channel.worker.pid, warm->channel.fd))
        kill(warm->channel.worker.pid, SIGKILL);
    finish(warm);
}

static void on_gone(int fd, short what, void *warm)
{
    finish(warm);
}

static void warm_kill(struct worker *worker)
{
    struct warm_worker *warm = (struct warm_worker *)worker;
    struct plugin_channel *channel = &warm->channel;
    if (warm->is_being_killed)
        return;
    warm->is_being_killed = true;
    /* From here on it cannot report that it has started, and so does not start. */
    if (!channel->started)
        shutdown(channel->fd, SHUT_RD);
    plugin_channel_drain(channel, false);
    if (plugin_channel_has_worker(channel->worker.pid, channel->fd))
        warm->killer = child_start_helper(warm->spawner, kill_tree, &channel->worker.pid,
                                          channel->fd, (struct process_listener){on_killed, warm});
    else
        clock_arm(warm->gone, 0);
}

static void on_change(struct worker *worker)
{
    struct warm_worker *warm = (struct warm_worker *)worker;
    const struct plugin_channel *channel = &warm->channel;
    if (warm->is_being_killed || plugin_channel_become_idle(&warm->channel))
        return;
    if (channel->ended && !channel->last.orphans)
        finish(warm);
    else if (channel->ended || channel->closed)
        warm_kill(worker);
}

struct worker *warm_worker_start(struct spawner *spawner, int channel, int ruleset,
                                 const struct launch *launch, const struct strv *env,
                                 struct worker_listener listener)
{
    struct event_base *base = spawner_base(spawner);
    struct warm_worker *warm = mem_alloc(sizeof *warm);
    *warm = (struct warm_worker){.spawner = spawner, .gone = clock_timer(base, on_gone, warm)};
    plugin_channel_open(&warm->channel, base, channel, listener,
                        (struct plugin_channel_owner){warm_kill, warm_discard, on_change});
    warm->channel.ruleset = ruleset;
    plugin_channel_send(&warm->channel, launch, env);
    return &warm->channel.worker;
}
