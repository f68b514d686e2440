/* `aws-mcp exec`: any program as one call, with the user's terminal relayed to it. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/env.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "broker/wire.h"
#include "commands/commands.h"
#include "commands/exec/asker.h"
#include "commands/exec/summary.h"

/* A program that ends sooner has no use for a loaded CLI. */
enum { WARM_UP_MS = 100 };
enum { RETRY_US = 50000 };

struct exec {
    struct app *app;
    struct relay *relay; /* NULL if there is no terminal */
    struct job_control *job;
    struct exec_asker asker;
    struct call *call; /* NULL once it has ended */
    int code;
    char *summary;
};

/* Without one of these, Terraform would go on with a default: another workspace, or other values.
 * They can hold secrets, so they are not passed on unasked either. */
static char *check_variables(const struct app *app)
{
    STRV_FOREACH (entry, &app->env) {
        AUTO_FREE char *name = env_entry_name(entry);
        if (text_matches_one_of(name,
                                WORDS("TF_VAR_*", "TF_WORKSPACE", "TF_CLI_ARGS*", "TF_DATA_DIR")) &&
            env_value(&app->env, name) &&
            !text_matches_one_of(name, strv_items(&app->settings.pass_env)))
            return text_format("%s is set, and the program would not get it, so Terraform could do "
                               "something else than you mean. Add --pass-env 'TF_*', or unset it.",
                               name);
    }
    return NULL;
}

/* The standard streams, and the descriptors that an argument names, as `<(…)` makes it. Any other
 * may be open by accident. */
static char *collect_fds(const char *const *command, struct fd_map *fds)
{
    *fds = fd_map_streams(STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO);
    for (; *command; command++) {
        const char *name = text_after(*command, "/dev/fd/");
        name = name ? name : text_after(*command, "/proc/self/fd/");
        long fd;
        if (!name || !text_to_number(name, 0, INT32_MAX, &fd) || fcntl((int)fd, F_GETFD) != 0)
            continue;
        if (fd >= FD_NUMBER_LIMIT || (fd >= WIRE_CHANNEL_FD && fd <= LEADER_TERMINAL_FD) ||
            fds->count == FD_MAP_MAX / 2)
            return text_format("descriptor %ld cannot be passed to the program. Use another number "
                               "below %d, and at most %d descriptors.",
                               fd, FD_NUMBER_LIMIT, FD_MAP_MAX / 2);
        fd_map_set(fds, (int)fd, (int)fd);
    }
    return NULL;
}

/* The jail has an `aws` of its own, also where the CLI is not on PATH. */
static char *find_program(const struct app *app, const char *name)
{
    return text_equal(name, "aws")
               ? text_copy(name)
               : path_find_program(name, env_get(&app->env, "PATH"), app->start_folder);
}

static const char *choose_folder(const struct app *app)
{
    enum sandbox_verdict verdict =
        sandbox_policy_judge(&app->basis->shared_policy, app->start_folder, SANDBOX_READ);
    if (verdict == SANDBOX_GRANTED || verdict == SANDBOX_IN_WORKSPACE)
        return app->start_folder;
    log_write(LOG_WARNING, "%s is closed to the program, which starts in %s.", app->start_folder,
              app->folders.workspace);
    return app->folders.workspace;
}

static void on_signal(void *arg)
{
    struct exec *exec = arg;
    job_control_pass_on(exec->job, exec->app->stop_signal);
}

static void on_entered(void *arg)
{
    struct exec *exec = arg;
    if (exec->call)
        call_ask_again(exec->call);
}

static void on_signalled(void *exec, int signal)
{
    job_control_signal_callers(((struct exec *)exec)->job, signal);
}

static void on_leader_lost(void *arg)
{
    struct exec *exec = arg;
    if (exec->call)
        call_cancel(exec->call);
}

static void on_hung_up(void *arg)
{
    struct exec *exec = arg;
    if (exec->job)
        job_control_pass_on(exec->job, SIGHUP);
}

static void on_warm_up(int fd, short what, void *app)
{
    app_warm_up(app);
}

static void on_done(void *arg, const struct result *result)
{
    struct exec *exec = arg;
    exec->call = NULL;
    const struct stages_result *ended = result->outcome->stages;
    exec->code = ended->stages[0].code ? ended->stages[0].code : ended->problem != NULL;
    exec->summary = exec_summary(exec->app, result);
}

/* Returns NULL once the program has ended, or else why it did not start. */
static char *run_program(struct exec *exec, struct call_program program)
{
    struct app *app = exec->app;
    exec->asker = (struct exec_asker){app->base, exec->relay, exec->job, app->run.approve_line,
                                      app->run.asks_client};
    struct call_request request = {.kind = CALL_EXEC,
                                   .asker = exec_asker_for_consent(&exec->asker),
                                   .tool = "exec",
                                   .text = "",
                                   .program = &program};
    char *problem = NULL;
    exec->call = call_start(&app->run, &request, on_done, exec, &problem);
    struct event *warm_up = clock_timer(app->base, on_warm_up, app);
    clock_arm(warm_up, WARM_UP_MS);
    app->on_stop = on_signal;
    app->on_stop_arg = exec;
    while (exec->call)
        event_base_loop(app->base, EVLOOP_ONCE);
    app->on_stop = NULL;
    clock_release(&warm_up);
    return problem;
}

/* A reader or another process's question may take its time, so a signal ends the wait. */
static void print_the_rest(struct exec *exec)
{
    struct app *app = exec->app;
    bool has_summary = exec->summary && *exec->summary;
    app->stop_signal = 0;
    while (exec->relay && !relay_drain(exec->relay) && !app->stop_signal)
        event_base_loop(app->base, EVLOOP_ONCE);
    while (exec->relay && has_summary && !relay_is_free(exec->relay) && !app->stop_signal) {
        event_base_loopexit(app->base, &(struct timeval){.tv_usec = RETRY_US});
        event_base_dispatch(app->base);
    }
    AUTO_BUF text = {0};
    if (exec->relay && has_summary && isatty(STDERR_FILENO))
        screen_take(relay_screen(exec->relay), &text);
    buf_add_text(&text, has_summary ? exec->summary : "");
    fd_write_all(STDERR_FILENO, text.data, text.len);
}

static int relay_and_run(struct app *app, struct call_program program, const sigset_t *ignored)
{
    struct exec exec = {app};
    char *problem = NULL;
    AUTO_FREE char *lock = app_terminal_lock(app);
    exec.relay =
        relay_open(app->base, &program.fds, lock,
                   (struct relay_listener){on_entered, on_signalled, on_hung_up, &exec}, &problem);
    if (exec.relay)
        launch_basis_allow_terminal(app->basis, relay_program_path(exec.relay));
    struct job_options job = {app->base, exec.relay, *ignored, on_leader_lost, &exec};
    if (!problem && !(exec.job = job_control_new(&job, &program.fds)))
        problem = text_errno("cannot start the program");
    if (!problem) {
        problem = run_program(&exec, program);
        app->programs_signal = job_control_finish(exec.job);
        exec.job = NULL;
        print_the_rest(&exec);
    }
    relay_free(exec.relay);
    free(exec.summary);
    return problem ? app_fail(problem, EXIT_CANNOT_RUN) : exec.code;
}

int exec_main(struct app *app, const char *const *command)
{
    sigset_t ignored = job_control_ignored_signals();
    struct call_program program = {.words = command};
    char *problem = settings_adapt_to_exec(&app->settings);
    if (problem || (problem = check_variables(app)) ||
        (problem = collect_fds(command, &program.fds)))
        return app_fail(problem, EXIT_BAD_USAGE);
    log_set_level((enum log_level)app->settings.log_level);
    program.file = app->program = find_program(app, command[0]);
    if (!program.file)
        return app_fail(text_format("%s: command not found", command[0]), EXIT_NOT_FOUND);
    os_hide_memory();
    if ((problem = app_open(app, APP_EXECS)))
        return app_fail(problem, EXIT_BAD_USAGE);
    if (!app->stop_signal && (problem = app_check(app, false)))
        return app_fail(problem, EXIT_FAILURE);
    if (app->stop_signal)
        return EXIT_BY_SIGNAL + app->stop_signal;
    program.folder = choose_folder(app);
    return relay_and_run(app, program, &ignored);
}
