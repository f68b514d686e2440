#include "cli/cold_worker.h"

#include "base/mem.h"
#include "base/text.h"
#include "cli/plugin_channel.h"

struct cold_worker {
    struct worker worker;
    struct plugin_host host;
    struct plugin_channel channel;
    /* Both are NULL while a spare waits. */
    const struct launch *launch;
    struct plugin_state *state;
    bool has_begun, is_being_killed;
};

/* A CLI that has loaded the plugin before has met some other trouble now, and must not be run
 * without its guards for that. The same goes for one that was killed. */
static bool lacks_the_plugin(const struct cold_worker *cold, const struct process_end *end)
{
    return !cold->state->has_loaded && !cold->launch->is_query && !plugin_was_killed(end->code);
}

static void cold_free(struct cold_worker *cold)
{
    plugin_channel_close(&cold->channel);
    plugin_host_free(&cold->host);
    free(cold);
}

static void on_process_end(void *arg, const struct process_end *process_end)
{
    struct cold_worker *cold = arg;
    cold->host.process = NULL;
    plugin_channel_drain(&cold->channel, true);
    struct process_end end = *process_end;
    AUTO_FREE char *problem = text_copy(end.problem ? end.problem : cold->channel.last.problem);
    bool declined = false;
    if (!cold->channel.started && cold->worker.kind == WORKER_WARM) {
        declined = true;
        if (!problem)
            problem = plugin_host_error(&cold->host, &end);
    } else if (!cold->channel.started && !cold->is_being_killed && !problem) {
        AUTO_FREE char *error = plugin_host_error(&cold->host, &end);
        declined = lacks_the_plugin(cold, &end);
        problem = text_format("not run: %s", error);
        end.code = end.code ? end.code : EXIT_CANNOT_RUN;
        free(cold->state->error);
        cold->state->error = text_copy(error);
    }
    end.problem = problem;
    struct worker_listener listener = cold->worker.listener;
    cold_free(cold);
    listener.ended(listener.arg, &end, declined);
}

static void on_change(struct worker *worker)
{
    struct cold_worker *cold = (struct cold_worker *)worker;
    if (cold->channel.closed) {
        plugin_channel_hang_up(&cold->channel); /* its questions would get no answer */
    } else if (cold->channel.started && cold->launch && !cold->has_begun &&
               !cold->is_being_killed) {
        cold->has_begun = cold->state->has_loaded = true;
        /* A spare has the command already. Any other was started with the command's variables. */
        if (worker->kind == WORKER_COLD)
            plugin_channel_send(&cold->channel, cold->launch, &(struct strv){0});
    }
}

static void cold_allow(struct worker *worker)
{
    plugin_channel_allow(&((struct cold_worker *)worker)->channel);
}

static void cold_interrupt(struct worker *worker)
{
    plugin_channel_hang_up(&((struct cold_worker *)worker)->channel);
}

static void cold_kill(struct worker *worker)
{
    struct cold_worker *cold = (struct cold_worker *)worker;
    cold->is_being_killed = true;
    process_stop(cold->host.process);
}

static struct cold_worker *start_process(const struct plugin_start *start, enum worker_kind kind,
                                         struct worker_listener listener)
{
    struct cold_worker *cold = mem_alloc(sizeof *cold);
    *cold = (struct cold_worker){.worker = {kind, cold_allow, cold_interrupt, cold_kill, listener}};
    int fd = plugin_host_start(&cold->host, start, (struct process_listener){on_process_end, cold});
    if (fd < 0) {
        plugin_host_free(&cold->host);
        free(cold);
        return NULL;
    }
    plugin_channel_open(&cold->channel, spawner_base(start->spawner), fd, &cold->worker, on_change);
    return cold;
}

struct worker *cold_worker_start(const struct plugin_start *start, const struct launch *launch,
                                 struct plugin_state *state, struct worker_listener listener)
{
    struct cold_worker *cold = start_process(start, WORKER_COLD, listener);
    if (!cold)
        return NULL;
    cold->launch = launch;
    cold->state = state;
    return &cold->worker;
}

struct worker *cold_worker_start_spare(const struct plugin_start *start,
                                       struct worker_listener listener)
{
    struct cold_worker *cold = start_process(start, WORKER_WARM, listener);
    return cold ? &cold->worker : NULL;
}

/* A spare reports that it has started only once it has read the command. So if it has died
 * unnoticed, the command is declined and not lost. */
bool cold_worker_assign(struct worker *spare, const struct launch *launch, const struct strv *env,
                        struct plugin_state *state, struct worker_listener listener)
{
    struct cold_worker *cold = (struct cold_worker *)spare;
    if (cold->channel.started || cold->channel.closed)
        return false;
    spare->listener = listener;
    cold->launch = launch;
    cold->state = state;
    plugin_channel_send(&cold->channel, launch, env);
    return true;
}

void cold_worker_discard(struct worker *spare)
{
    if (spare)
        cold_free((struct cold_worker *)spare);
}
