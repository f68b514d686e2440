#include "cli/cold_worker.h"

#include "base/mem.h"
#include "base/text.h"
#include "cli/plugin_channel.h"

struct cold_worker {
    struct worker worker;
    struct plugin_host host;
    struct plugin_channel channel;
    const struct launch *launch;
    struct plugin_fit *fit;
    bool has_command, is_being_killed;
};

/* A CLI that has loaded the plugin before has met some other trouble now, and must not be run
 * without its guards for that. The same goes for one that was killed. */
static bool lacks_the_plugin(const struct cold_worker *cold, const struct process_end *end)
{
    bool was_killed = end->code > EXIT_BY_SIGNAL && end->code < EXIT_BY_SIGNAL + NSIG;
    return !cold->fit->has_loaded && !cold->launch->is_query && !was_killed;
}

static void on_process_end(void *arg, const struct process_end *process_end)
{
    struct cold_worker *cold = arg;
    cold->host.process = NULL;
    plugin_channel_drain(&cold->channel, true);
    struct process_end end = *process_end;
    AUTO_FREE char *problem = text_copy(end.problem ? end.problem : cold->channel.last.problem);
    bool declined = false;
    if (!cold->channel.started && !cold->is_being_killed && !problem) {
        AUTO_FREE char *excuse = plugin_host_excuse(&cold->host, &end);
        declined = lacks_the_plugin(cold, &end);
        problem = text_format("not run: %s", excuse);
        end.code = end.code ? end.code : EXIT_CANNOT_RUN;
        free(cold->fit->excuse);
        cold->fit->excuse = text_copy(excuse);
    }
    end.problem = problem;
    struct worker_listener listener = cold->worker.listener;
    plugin_channel_close(&cold->channel);
    plugin_host_free(&cold->host);
    free(cold);
    listener.ended(listener.arg, &end, declined);
}

static void on_change(struct worker *worker)
{
    struct cold_worker *cold = (struct cold_worker *)worker;
    if (cold->channel.closed) {
        plugin_channel_hang_up(&cold->channel); /* its questions would get no answer */
    } else if (cold->channel.started && !cold->has_command && !cold->is_being_killed) {
        cold->has_command = cold->fit->has_loaded = true;
        /* The process was started with the command's variables. */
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

struct worker *cold_worker_start(const struct plugin_start *start, const struct launch *launch,
                                 struct plugin_fit *fit, struct worker_listener listener)
{
    struct cold_worker *cold = mem_alloc(sizeof *cold);
    *cold = (struct cold_worker){
        .worker = {WORKER_COLD, cold_allow, cold_interrupt, cold_kill, listener},
        .launch = launch,
        .fit = fit,
    };
    int fd = plugin_host_start(&cold->host, start, (struct process_listener){on_process_end, cold});
    if (fd < 0) {
        plugin_host_free(&cold->host);
        free(cold);
        return NULL;
    }
    plugin_channel_open(&cold->channel, spawner_base(start->spawner), fd, &cold->worker, on_change);
    return &cold->worker;
}
