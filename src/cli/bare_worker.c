#include "cli/bare_worker.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "cli/bare_guard.h"

struct bare_worker {
    struct worker worker;
    struct spawner *spawner;
    struct launch_context context;
    const struct launch *launch;
    char *reason;
    struct event *next; /* asks, or after a kill ends the worker */
    struct process *process;
    bool is_killed;
};

static void on_process_end(void *arg, const struct process_end *end)
{
    struct bare_worker *bare = arg;
    struct worker_listener listener = bare->worker.listener;
    launch_context_free(&bare->context);
    clock_release(&bare->next);
    free(bare->reason);
    free(bare);
    listener.ended(listener.arg, end, false);
}

static void on_next(int fd, short what, void *arg)
{
    struct bare_worker *bare = arg;
    const struct worker_listener *listener = &bare->worker.listener;
    if (bare->is_killed) {
        on_process_end(bare, &(struct process_end){.code = EXIT_KILLED});
        return;
    }
    listener->heard(listener->arg,
                    &(struct plugin_report){.event = PLUGIN_UNGUARDED, .reason = bare->reason});
    struct plugin_report command = {.event = PLUGIN_COMMAND};
    for (size_t i = 0; i < COUNT_OF(command.inputs); i++)
        command.inputs[i] = true;
    listener->heard(listener->arg, &command);
}

static void bare_allow(struct worker *worker)
{
    struct bare_worker *bare = (struct bare_worker *)worker;
    const struct launch *launch = bare->launch;
    struct process_listener listener = {on_process_end, bare};
    char *refusal = spawner_sandbox(bare->spawner)->backend
                        ? bare_guard_check(&launch->argv, launch->folder, &bare->context.policy)
                        : NULL;
    if (refusal) {
        bare->process = child_refuse(bare->spawner, refusal, listener);
        return;
    }
    AUTO_STRV argv = {0};
    AUTO_STRV env = {0};
    strv_add(&argv, bare->context.program);
    strv_add_all(&argv, strv_items(&launch->argv) + 1);
    launch_context_env(&bare->context, &launch->env, &env);
    struct child_spec spec = {
        .program = bare->context.program,
        .argv = &argv,
        .env = &env,
        .policy = &bare->context.policy,
        .folder = launch->folder,
        .fds = &launch->fds,
        .umask = &launch->umask,
    };
    bare->process = child_start(bare->spawner, &spec, listener);
}

static void bare_interrupt(struct worker *worker)
{
    child_interrupt(((struct bare_worker *)worker)->process);
}

static void bare_kill(struct worker *worker)
{
    struct bare_worker *bare = (struct bare_worker *)worker;
    bare->is_killed = true;
    if (bare->process)
        process_stop(bare->process);
    else
        clock_arm(bare->next, 0);
}

struct worker *bare_worker_start(struct spawner *spawner, struct launch_context *context,
                                 const struct launch *launch, const char *reason,
                                 struct worker_listener listener)
{
    struct bare_worker *bare = mem_alloc(sizeof *bare);
    *bare = (struct bare_worker){
        .worker = {WORKER_BARE, bare_allow, bare_interrupt, bare_kill, listener},
        .spawner = spawner,
        .context = *context,
        .launch = launch,
        .reason = text_copy(reason),
        .next = clock_timer(spawner_base(spawner), on_next, bare),
    };
    *context = (struct launch_context){0};
    clock_arm(bare->next, 0);
    return &bare->worker;
}
