#include "run/stage_starter.h"

#include <unistd.h>

#include "base/env.h"
#include "base/path.h"
#include "base/text.h"
#include "proxy/tool_program.h"

/* Tells the runs of one stage apart from those of the others. */
struct run_source {
    const struct stage_starter_options *options;
    size_t index;
    struct stage_runs *runs;
};

struct stage_starter {
    struct stage_starter_options options;
    struct run_source sources[]; /* one for each stage */
};

static const char *workspace_of(const struct stage_starter_options *options)
{
    return actor_basis(options->owner.actor)->options.workspace;
}

static struct strv stage_env(const struct stage_starter_options *options, const struct stage *stage)
{
    struct strv env = {0};
    strv_add_all(&env, strv_items(&options->tool_jail->env));
    env_merge(&env, &stage->assignments);
    return env;
}

static char *find_program(const struct stage_starter_options *options, const struct stage *stage)
{
    AUTO_STRV env = stage_env(options, stage);
    return path_find_program(stage->argv.items[0], env_get(&env, "PATH"), workspace_of(options));
}

/* Whether the stage is `aws`, by that name or by the full path of the CLI that is in use. */
static bool is_the_cli(const struct stage_starter_options *options, const struct stage *stage)
{
    const char *name = stage->argv.items[0];
    if (name[0] != '/' || !text_equal(path_name(name), "aws"))
        return text_equal(name, "aws");
    struct launch_basis *basis = actor_basis(options->owner.actor);
    launch_basis_refresh(basis);
    AUTO_FREE char *named = path_resolve(name, NULL);
    AUTO_FREE char *ours =
        basis->install.program ? path_resolve(basis->install.program, NULL) : NULL;
    return ours && text_equal(named, ours);
}

static void on_run_summary(void *arg, const struct run_summary *summary)
{
    struct run_source *source = arg;
    outcome_add_run(source->options->outcome, source->index, source->runs, summary);
}

static struct process *start_run_for_shim(void *source, const struct wire_request *asked,
                                          struct buf *notice, struct process_listener listener);

/* `program` has all but what is the same for the whole call. */
static struct process *start_program(struct run_source *source, struct tool_program program,
                                     struct process_listener listener)
{
    const struct stage_starter_options *options = source->options;
    struct spawner *spawner = options->owner.cli->spawner;
    if (sandbox_is_supervised(spawner_sandbox(spawner)) && !losses_open(options->losses))
        return child_refuse(spawner, text_errno("cannot start %s", program.program), listener);
    program.owner = options->owner;
    program.jail = options->tool_jail;
    program.refusals = options->losses->file;
    program.alarm = options->outcome->kind == CALL_EXEC ? -1 : options->losses->file;
    program.start_run = start_run_for_shim;
    program.arg = source;
    struct process *process = tool_program_start(&program, listener);
    run_group_add_root(options->owner.group, process->keeper);
    return process;
}

/* The CLI's jail has no proxy, so session-manager-plugin runs where any other program would. */
static struct process *start_helper(void *arg, const struct plugin_report *asked,
                                    const struct launch *launch, struct process_listener listener)
{
    struct run_source *source = arg;
    AUTO_STRV assignments = {0};
    STRV_FOREACH (entry, &asked->variables)
        if (!strv_has(&source->options->tool_jail->env, entry))
            strv_add(&assignments, entry);
    struct fd_map streams = fd_map_streams(fd_map_get(&launch->fds, STDIN_FILENO),
                                           fd_map_get(&launch->fds, STDOUT_FILENO),
                                           fd_map_get(&launch->fds, STDERR_FILENO));
    struct tool_program program = {.program = asked->argv.items[0],
                                   .folder = launch->folder,
                                   .argv = &asked->argv,
                                   .assignments = &assignments,
                                   .fds = &streams};
    return start_program(source, program, listener);
}

static struct process *start_run(struct run_source *source, struct cli_request request,
                                 struct process_listener listener)
{
    const struct stage_starter_options *options = source->options;
    bool asks_instead =
        options->outcome->kind == CALL_EXEC && actor_launcher(options->owner.actor)->is_sealed;
    char *refusal = asks_instead ? NULL : losses_refusal(options->losses);
    if (refusal)
        return child_refuse(options->owner.cli->spawner, refusal, listener);
    request.tool = options->owner.tool;
    request.actor = options->owner.actor;
    request.group = options->owner.group;
    request.summarise = on_run_summary;
    request.start_helper = start_helper;
    request.arg = source;
    return cli_run(options->owner.cli, &request, listener);
}

static struct process *start_run_for_shim(void *source, const struct wire_request *asked,
                                          struct buf *notice, struct process_listener listener)
{
    struct cli_request request = {
        .argv = &asked->argv,
        .env = &asked->env,
        .folder = asked->folder,
        .fds = &asked->fds,
        .umask = &asked->umask,
        .notice = notice,
    };
    return start_run(source, request, listener);
}

static struct process *start_cli_stage(struct run_source *source, const struct stage *stage,
                                       const struct fd_map *fds, struct process_listener listener)
{
    const struct stage_starter_options *options = source->options;
    AUTO_STRV env = stage_env(options, stage);
    struct cli_request request = {
        .argv = &stage->argv,
        .env = &env,
        .folder = workspace_of(options),
        .fds = fds,
        .notice = &options->outcome->notices,
    };
    return start_run(source, request, listener);
}

static struct process *start_other_stage(struct run_source *source, const struct stage *stage,
                                         const struct fd_map *fds, struct process_listener listener)
{
    const struct stage_starter_options *options = source->options;
    AUTO_FREE char *file = find_program(options, stage);
    if (!file)
        return child_refuse(options->owner.cli->spawner,
                            text_errno("cannot start %s", stage->argv.items[0]), listener);
    struct fd_map with_script = *fds;
    if (options->input->script >= 0)
        fd_map_set(&with_script, CALL_INPUT_SCRIPT_FD, options->input->script);
    struct tool_program program = {.program = file,
                                   .folder = workspace_of(options),
                                   .argv = &stage->argv,
                                   .assignments = &stage->assignments,
                                   .fds = &with_script};
    return start_program(source, program, listener);
}

static struct process *start_exec_stage(struct run_source *source, const struct stage *stage,
                                        const struct call_program *given,
                                        struct process_listener listener)
{
    struct tool_program program = {.is_led = true,
                                   .program = given->file,
                                   .folder = given->folder,
                                   .argv = &stage->argv,
                                   .assignments = &stage->assignments,
                                   .fds = &given->fds};
    return start_program(source, program, listener);
}

struct process *stage_starter_start(struct stage_starter *starter, size_t index,
                                    const struct fd_map *fds, struct stage_runs *runs,
                                    struct process_listener listener)
{
    const struct call_input *input = starter->options.input;
    const struct stage *stage = &input->pipeline.stages[index];
    struct run_source *source = &starter->sources[index];
    *source = (struct run_source){.options = &starter->options, .index = index, .runs = runs};
    if (input->program)
        return start_exec_stage(source, stage, input->program, listener);
    runs->is_cli = is_the_cli(&starter->options, stage);
    return runs->is_cli ? start_cli_stage(source, stage, fds, listener)
                        : start_other_stage(source, stage, fds, listener);
}

static char *check_stage(const struct stage_starter_options *options, const struct stage *stage)
{
    const char *name = stage->argv.items[0];
    if (is_the_cli(options, stage))
        return NULL;
    AUTO_FREE char *program = find_program(options, stage);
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

char *stage_starter_check(const struct stage_starter *starter)
{
    const struct call_input *input = starter->options.input;
    char *problem = NULL;
    for (size_t i = 0; !problem && !input->program && i < input->pipeline.count; i++)
        problem = check_stage(&starter->options, &input->pipeline.stages[i]);
    return problem;
}

struct stage_starter *stage_starter_new(const struct stage_starter_options *options)
{
    size_t count = options->input->pipeline.count;
    struct stage_starter *starter = mem_alloc(sizeof *starter + count * sizeof *starter->sources);
    starter->options = *options;
    return starter;
}

void stage_starter_free(struct stage_starter *starter)
{
    free(starter);
}
