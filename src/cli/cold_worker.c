#include "cli/cold_worker.h"

#include "base/mem.h"
#include "base/text.h"
#include "cli/plugin_channel.h"

struct cold_worker {
    struct plugin_channel channel;
    struct plugin_host host;
    const struct launch *launch; /* NULL for a spare */
    bool has_begun, is_being_killed;
};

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
    bool declined = !cold->channel.started && !cold->launch;
    if (!cold->channel.started && !problem && !cold->is_being_killed) {
        AUTO_FREE char *error = plugin_host_error(&cold->host, &end);
        problem = text_format("%s%s", declined ? "" : "not run: ", error);
        end.code = end.code ? end.code : EXIT_CANNOT_RUN;
    }
    end.problem = problem;
    struct worker_listener listener = cold->channel.worker.listener;
    cold_free(cold);
    listener.ended(listener.arg, &end, declined);
}

static void on_change(struct worker *worker)
{
    struct cold_worker *cold = (struct cold_worker *)worker;
    if (!cold->launch && !cold->is_being_killed && plugin_channel_become_idle(&cold->channel))
        return;
    if (cold->channel.closed || cold->channel.last.stays) {
        worker->interrupt(worker); /* its questions would get no answer */
    } else if (cold->channel.started && cold->launch && !cold->has_begun &&
               !cold->is_being_killed) {
        /* It was started with the command's variables. */
        cold->has_begun = true;
        plugin_channel_send(&cold->channel, cold->launch, &(struct strv){0});
    }
}

static void cold_kill(struct worker *worker)
{
    struct cold_worker *cold = (struct cold_worker *)worker;
    cold->is_being_killed = true;
    process_stop(cold->host.process);
}

static void cold_discard(struct worker *worker)
{
    cold_free((struct cold_worker *)worker);
}

struct worker *cold_worker_start(const struct plugin_start *start, const struct launch *launch,
                                 struct worker_listener listener)
{
    struct cold_worker *cold = mem_alloc(sizeof *cold);
    cold->launch = launch;
    int fd = plugin_host_start(&cold->host, start, (struct process_listener){on_process_end, cold});
    if (fd < 0) {
        plugin_host_free(&cold->host);
        free(cold);
        return NULL;
    }
    plugin_channel_open(&cold->channel, spawner_base(start->spawner), fd, listener,
                        (struct plugin_channel_owner){cold_kill, cold_discard, on_change});
    cold->channel.worker.pid = cold->host.process->keeper; /* where the kernel names no sender */
    return &cold->channel.worker;
}
