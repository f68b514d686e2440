#include "cli/cli.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "aws/install.h"
#include "base/env.h"
#include "base/mem.h"
#include "base/text.h"
#include "cli/plugin.h"
#include "cli/region_watch.h"
#include "cli/upload.h"
#include "cli/upload_links.h"
#include "shell/aws_line.h"

struct run {
    struct process process;
    struct cli *cli;
    struct process_listener listener;
    struct slot slot;
    struct audit_run audit;

    struct strv argv, env;
    char *folder;
    struct fd_map fds;
    mode_t umask;
    bool has_umask, in_background;
    bool *used_fallback_region;

    struct process *attempt;
    struct process *region_watch;
    bool watch_hid_closed_pipe;
    int watched_errors;     /* the attempt's stderr while there is a watch */
    struct process_end end; /* of the attempt, while the watch finishes */
    char *problem;
};

const char *cli_backend_name(const struct cli *cli)
{
    const struct sandbox_backend *backend = spawner_sandbox(cli->spawner)->backend;
    return backend ? backend->name : "none";
}

static void run_free(struct run *run)
{
    if (run->slot.admitted)
        slots_leave(run->cli->slots, &run->slot);
    fd_close(&run->watched_errors);
    fd_map_close(&run->fds);
    strv_free(&run->argv);
    strv_free(&run->env);
    free(run->folder);
    free(run->problem);
    free(run);
}

static void run_stop(struct process *process)
{
    struct run *run = (struct run *)process;
    process_stop(&run->attempt);
    process_stop(&run->region_watch);
    audit_end(run->cli->audit, &run->audit, EXIT_BY_SIGNAL + SIGKILL);
    run_free(run);
}

static void run_interrupt(struct process *process)
{
    process_interrupt(((struct run *)process)->attempt);
}

static void finish(struct run *run)
{
    AUTO_FREE char *problem = text_copy(run->problem);
    struct process_end end = run->end;
    end.problem = problem;
    end.reader_gone = fd_has_no_reader(fd_map_get(&run->fds, STDOUT_FILENO));
    end.errors_gone =
        fd_has_no_reader(fd_map_get(&run->fds, STDERR_FILENO)) && !run->watch_hid_closed_pipe;
    struct process_listener listener = run->listener;
    run_free(run);
    listener.ended(listener.arg, &end);
}

static void launch(struct run *run, bool may_be_warm);
static void attempt(struct run *run);

static void on_attempt_end(void *arg, const struct process_end *end)
{
    struct run *run = arg;
    run->attempt = NULL;
    if (end->never_ran) {
        launch(run, false);
        return;
    }
    audit_end(run->cli->audit, &run->audit, end->code);
    run->end = *end;
    free(run->problem);
    run->problem = text_copy(end->problem);
    fd_close(&run->watched_errors);
    if (!run->region_watch)
        finish(run);
}

static void on_watch_end(void *arg, const struct process_end *end)
{
    struct run *run = arg;
    run->region_watch = NULL;
    run->watch_hid_closed_pipe = end->code == REGION_WATCH_LOST_READER;
    if (run->attempt)
        return;
    if (end->code != REGION_WATCH_SAW_NO_REGION || run->end.code == 0) {
        finish(run);
        return;
    }
    /* The CLI stops for want of a region before it sends anything. */
    env_set(&run->env, "AWS_DEFAULT_REGION", REGION_FALLBACK);
    if (run->used_fallback_region)
        *run->used_fallback_region = true;
    attempt(run);
}

static void refuse(struct run *run, char *problem)
{
    run->attempt =
        child_refuse(run->cli->spawner, problem, (struct process_listener){on_attempt_end, run});
}

static void launch(struct run *run, bool may_be_warm)
{
    struct cli *cli = run->cli;
    if (!cli->setup->program) {
        refuse(run, install_advice(cli->setup->options.cli));
        return;
    }
    struct fd_map fds = run->fds;
    if (run->watched_errors >= 0)
        fd_map_set(&fds, STDERR_FILENO, run->watched_errors);
    const struct cli_launch what = {
        .argv = &run->argv,
        .env = &run->env,
        .folder = run->folder,
        .fds = &fds,
        .umask = run->has_umask ? &run->umask : NULL,
        .in_background = run->in_background,
        .in_a_crowd = slots_running(cli->slots) > 1,
    };
    struct cli_launcher cold = {
        .launch = cold_launch, .setup = cli->setup, .spawner = cli->spawner};
    struct cli_launcher *first = may_be_warm && cli->warm ? warm_launcher(cli->warm) : &cold;
    struct process_listener listener = {on_attempt_end, run};
    run->attempt = first->launch(first, &what, listener);
    if (!run->attempt)
        run->attempt = cold.launch(&cold, &what, listener);
}

/* The first try may use up a pipe, and a second would silently get nothing from it. */
static bool can_run_twice(const struct run *run)
{
    struct stat status;
    if (aws_line_is(&run->argv, "s3", "cp"))
        return false; /* it needs no region, and is the usual reader of pipes */
    for (size_t i = 0; i < run->fds.count; i++)
        if (aws_line_uses_fd(&run->argv, run->fds.there[i]) &&
            (fstat(run->fds.here[i], &status) < 0 || !S_ISREG(status.st_mode)))
            return false;
    return true;
}

static void attempt(struct run *run)
{
    struct cli *cli = run->cli;
    const char *profile = aws_line_option(&run->argv, "--profile");
    profile = profile ? profile : environment_profile(&run->env);
    char *problem = cli->setup->program ? audit_start(cli->audit, &run->audit, &run->argv, profile,
                                                      cli_backend_name(cli))
                                        : NULL;
    if (problem) {
        refuse(run, problem);
        return;
    }
    if (!aws_line_option(&run->argv, "--region") && !setup_region(cli->setup, &run->env, profile) &&
        can_run_twice(run))
        run->region_watch =
            region_watch_start(cli->spawner, fd_map_get(&run->fds, STDERR_FILENO),
                               &run->watched_errors, (struct process_listener){on_watch_end, run});
    launch(run, true);
}

static void on_links_checked(void *arg, const struct process_end *end)
{
    struct run *run = arg;
    run->attempt = NULL;
    if (end->code == 0)
        attempt(run);
    else
        on_attempt_end(run, &(struct process_end){.code = end->code, .problem = end->problem});
}

static void on_admitted(void *arg)
{
    struct run *run = arg;
    /* One that did not have to wait finds the setup as cli_run() left it. */
    if (run->process.stop)
        setup_refresh_cli(run->cli->setup);
    run->attempt = upload_links_check(run->cli->spawner, &run->cli->setup->cli_policy, &run->argv,
                                      run->folder, fd_map_get(&run->fds, STDERR_FILENO),
                                      (struct process_listener){on_links_checked, run});
    if (!run->attempt)
        attempt(run);
}

static char *fill_in(struct run *run, const struct cli_request *request)
{
    const struct setup *setup = run->cli->setup;
    strv_add(&run->argv, "aws");
    strv_add_all(&run->argv, strv_items(request->argv) + 1);
    run->folder = text_copy(request->folder);
    if (!fd_map_duplicate(request->fds, &run->fds))
        return text_errno("cannot start the AWS CLI");
    if (!request->tool)
        return plugin_prepare(setup, &run->env);
    char *problem = spawner_sandbox(run->cli->spawner)->backend
                        ? upload_check_source(&run->argv, run->folder, &setup->cli_policy)
                        : NULL;
    if (problem)
        return problem;
    strv_add_all(&run->env, strv_items(&setup->cli_env));
    /* It never ends and never flushes, so a reader would wait for a whole buffer of lines. */
    if (aws_line_is(&run->argv, "logs", "tail") && aws_line_option(&run->argv, "--follow"))
        env_set(&run->env, "PYTHONUNBUFFERED", "1");
    return request->env
               ? environment_forward(&run->env, &setup->tool_env, request->env, request->notice)
               : NULL;
}

struct process *cli_run(struct cli *cli, const struct cli_request *request,
                        struct process_listener listener)
{
    struct run *run = mem_alloc(sizeof *run);
    *run = (struct run){
        .cli = cli,
        .listener = listener,
        .audit.tool = request->tool,
        .umask = request->umask ? *request->umask : 0,
        .has_umask = request->umask != NULL,
        .in_background = request->in_background,
        .used_fallback_region = request->used_fallback_region,
        .watched_errors = -1,
    };
    setup_refresh_cli(cli->setup);
    char *problem = fill_in(run, request);
    if (problem) {
        refuse(run, problem);
    } else if (!request->tool) {
        launch(run, true);
    } else {
        run->slot = (struct slot){
            .argv = &run->argv, .fds = &run->fds, .admitted = on_admitted, .arg = run};
        slots_enter(cli->slots, &run->slot);
    }
    run->process = (struct process){run_stop, run_interrupt};
    return &run->process;
}
