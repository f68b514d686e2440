#include "run/call.h"

#include <string.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "broker/broker.h"
#include "catalog/spelling.h"
#include "shell/paste_cleanup.h"

/* bash reads the script from here, which leaves stdin alone and has no limit on length. */
enum { SCRIPT_FD = WIRE_CHANNEL_FD + 1 };

struct runner {
    struct run_context *context;
    struct runner_request request;
    struct pipeline pipeline;
    int script;
    struct broker *broker;
    struct job *job;
    struct spelling *spelling;
    struct outcome outcome;
};

void runner_cancel(void *arg)
{
    struct runner *runner = arg;
    spelling_cancel(&runner->spelling);
    job_free(runner->job);
    broker_free(runner->broker);
    fd_close(&runner->script);
    pipeline_free(&runner->pipeline);
    outcome_free(&runner->outcome);
    free(runner);
}

static struct strv stage_env(const struct setup *setup, const struct stage *stage)
{
    struct strv env = {0};
    strv_add_all(&env, strv_items(&setup->tool_env));
    env_merge(&env, &stage->assignments);
    return env;
}

static char *find_program(const struct setup *setup, const struct stage *stage)
{
    AUTO_STRV env = stage_env(setup, stage);
    return path_find_program(stage->argv.items[0], env_get(&env, "PATH"), setup->options.workspace);
}

static bool is_the_cli(const struct setup *setup, const struct stage *stage)
{
    const char *name = stage->argv.items[0];
    if (name[0] != '/' || !text_equal(path_name(name), "aws"))
        return text_equal(name, "aws");
    AUTO_FREE char *named = path_resolve(name, NULL);
    AUTO_FREE char *ours = setup->program ? path_resolve(setup->program, NULL) : NULL;
    return ours && text_equal(named, ours);
}

static struct process *run_for_shim(void *arg, const struct wire_request *asked, struct buf *notice,
                                    struct process_listener listener)
{
    struct runner *runner = arg;
    struct cli_request request = {
        .tool = runner->request.tool,
        .argv = &asked->argv,
        .env = &asked->env,
        .folder = asked->folder,
        .fds = &asked->fds,
        .umask = &asked->umask,
        .notice = notice,
        .used_fallback_region = &runner->outcome.used_fallback_region,
    };
    return outcome_watch_run(&runner->outcome, runner->context->cli, &request, listener);
}

static struct process *start_stage(void *arg, const struct stage *stage, const struct fd_map *fds,
                                   struct process_listener listener)
{
    struct runner *runner = arg;
    struct cli *cli = runner->context->cli;
    const char *workspace = cli->setup->options.workspace;
    AUTO_STRV env = stage_env(cli->setup, stage);
    if (is_the_cli(cli->setup, stage)) {
        struct cli_request request = {
            .tool = runner->request.tool,
            .argv = &stage->argv,
            .env = &env,
            .folder = workspace,
            .fds = fds,
            .notice = &runner->outcome.notices,
            .used_fallback_region = &runner->outcome.used_fallback_region,
        };
        return cli_run(cli, &request, listener);
    }
    if (!runner->broker)
        runner->broker = broker_new(spawner_base(cli->spawner), run_for_shim, runner);
    AUTO_FREE char *program = runner->broker ? find_program(cli->setup, stage) : NULL;
    if (!program)
        return child_refuse(cli->spawner, text_errno("cannot start %s", stage->argv.items[0]),
                            listener);
    struct fd_map with_channel = *fds;
    fd_map_set(&with_channel, WIRE_CHANNEL_FD, broker_channel(runner->broker));
    if (runner->script >= 0)
        fd_map_set(&with_channel, SCRIPT_FD, runner->script);
    struct child_spec spec = {
        .program = program,
        .argv = &stage->argv,
        .env = &env,
        .policy = &cli->setup->tool_policy,
        .folder = workspace,
        .fds = &with_channel,
    };
    return child_start(cli->spawner, &spec, listener);
}

static bool interrupt_brokered(void *arg)
{
    return broker_interrupt(((struct runner *)arg)->broker);
}

static void stop_brokered(void *arg)
{
    broker_halt(((struct runner *)arg)->broker);
}

static void deliver(void *arg, const char *spelling_advice)
{
    struct runner *runner = arg;
    runner->spelling = NULL;
    struct report report = report_on(runner->context, &runner->outcome, spelling_advice);
    runner->request.done(runner->request.arg, &report);
    report_free(&report);
    runner_cancel(runner);
}

static void on_job_done(void *arg, const struct job_result *result)
{
    struct runner *runner = arg;
    broker_free(runner->broker);
    runner->broker = NULL;
    runner->outcome.job = result;
    const struct strv *mistyped = outcome_mistyped_command(&runner->outcome);
    if (mistyped)
        runner->spelling = spelling_start(runner->context->catalog, mistyped, deliver, runner);
    if (!runner->spelling)
        deliver(runner, NULL);
}

static char *load_script(struct runner *runner)
{
    if (strlen(runner->request.text) > PIPELINE_MAX_BYTES)
        return text_copy("The script is longer than the limit of 2 MiB.");
    AUTO_FREE char *script = paste_cleanup_script(runner->request.text);
    if (!script[strspn(script, " \t\r\n")])
        return text_copy("The script is empty.");
    runner->script = scratch_open_nameless(store_scratch(runner->context->store));
    if (runner->script < 0 || !fd_write_all(runner->script, script, strlen(script)) ||
        lseek(runner->script, 0, SEEK_SET) < 0)
        return text_errno("Cannot save the script in the scratch folder");
    AUTO_FREE char *file = text_format("/dev/fd/%d", SCRIPT_FD);
    strv_add_all(&pipeline_add_stage(&runner->pipeline)->argv, WORDS("bash", file));
    return NULL;
}

/* Before anything runs, so that a typo in the last stage does not come after a deletion. */
static char *check_stage(const struct setup *setup, const struct stage *stage)
{
    const char *name = stage->argv.items[0];
    if (is_the_cli(setup, stage))
        return NULL;
    AUTO_FREE char *program = find_program(setup, stage);
    if (program)
        return NULL;
    if (text_is_one_of(name, WORDS("cd", "export", "set", "source", ".", "unset", "read", "eval",
                                   "exec", "exit", "command", "type", "{")))
        return text_format(
            "`%s` is part of the shell, and this tool runs none. Use aws_cli_script.", name);
    return text_format("%.200s: command not found. Nothing was run.\nHint: it is not installed, or "
                       "not on the server's PATH. An AWS command starts with `aws`, and its "
                       "--query option can often stand in for a filter.",
                       name);
}

static char *prepare(struct runner *runner)
{
    struct setup *setup = runner->context->cli->setup;
    const char *workspace = setup->options.workspace;
    char *problem =
        runner->request.is_script
            ? load_script(runner)
            : pipeline_parse(&runner->pipeline, runner->request.text, setup->options.home);
    if (!problem)
        problem = setup_refresh_tools(setup);
    if (!problem && !(runner->context->private_workspace ? file_make_folders(workspace)
                                                         : path_is_folder(workspace)))
        problem = text_format("The workspace %s is gone. Create it again, or restart the server "
                              "with another AWS_MCP_WORKSPACE.",
                              workspace);
    for (size_t i = 0; !problem && i < runner->pipeline.count; i++)
        problem = check_stage(setup, &runner->pipeline.stages[i]);
    return problem;
}

struct runner *runner_start(struct run_context *context, const struct runner_request *request,
                            char **problem)
{
    struct runner *runner = mem_alloc(sizeof *runner);
    *runner = (struct runner){
        .context = context,
        .request = *request,
        .script = -1,
        .outcome = {.is_script = request->is_script, .timeout_seconds = request->timeout_seconds},
    };
    *problem = prepare(runner);
    if (*problem) {
        runner_cancel(runner);
        return NULL;
    }
    runner->job = job_start(&(struct job_options){
        .base = spawner_base(context->cli->spawner),
        .store = context->store,
        .pipeline = &runner->pipeline,
        .timeout_seconds = request->timeout_seconds,
        .max_output = context->max_output,
        .start = start_stage,
        .interrupt_others = interrupt_brokered,
        .stop_others = stop_brokered,
        .done = on_job_done,
        .arg = runner,
    });
    return runner;
}
