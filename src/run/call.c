/* The states of a call. On leaving either of the last two, it delivers its result and is freed.
 *
 * RUNNING     The stages run.
 * ADVISING    They have ended, and the catalog is asked what a mistyped command should have been.
 * CANCELLING  It was told to stop in either state, and ends when the stages have. */
#include "run/call.h"

#include <string.h>
#include <unistd.h>

#include "audit/redact.h"
#include "aws/launch_context.h"
#include "aws/seal.h"
#include "base/clock.h"
#include "base/env.h"
#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "catalog/spelling.h"
#include "proxy/tool_program.h"
#include "run/allowance.h"
#include "run/losses.h"
#include "run/undo_stage.h"
#include "shell/paste_cleanup.h"

/* bash reads the script from here, which leaves stdin alone and has no limit on length. */
enum { SCRIPT_FD = WIRE_CHANNEL_FD + 1 };

/* Background calls are many and last long, so their output goes to a file early. */
enum { IN_MEMORY = 256 * KIB, IN_MEMORY_IN_BACKGROUND = 16 * KIB };

enum call_state { CALL_RUNNING, CALL_ADVISING, CALL_CANCELLING };

/* Tells the runs of one stage apart from those of the others. */
struct run_source {
    struct call *call;
    size_t index;
    struct stage_runs *runs;
};

struct call {
    struct run_context *context;
    struct actor *actor;
    enum call_state state;
    const char *tool;
    call_done_fn *done;
    void *arg;

    struct pipeline pipeline;
    const struct call_program *program; /* only while it starts */
    json_t *undo;                       /* the order, if it undoes another call */
    int script;                         /* a nameless file with its text; -1 for a pipeline */
    struct launch_context tool_jail;
    int refusals; /* the tool jail's file of sandbox/refusals.h; -1 until a program needs it */
    struct losses losses;
    struct allowance *allowance;
    struct run_group group;
    struct consent *consent;
    struct plan *plan;          /* the one that it makes or follows, or NULL */
    struct run_source *sources; /* one for each stage */
    struct stages *stages;
    struct spelling *spelling;
    struct event *cancelled; /* ends a call that was cancelled in ADVISING */
    struct outcome outcome;
};

static void call_free(struct call *call)
{
    clock_release(&call->cancelled);
    consent_free(call->consent);
    plan_free(call->plan);
    stages_free(call->stages);
    free(call->sources);
    run_group_free(&call->group);
    launch_context_free(&call->tool_jail);
    fd_close(&call->script);
    fd_close(&call->refusals);
    losses_free(&call->losses);
    pipeline_free(&call->pipeline);
    json_decref(call->undo);
    outcome_free(&call->outcome);
    free(call);
}

static const char *workspace_of(const struct call *call)
{
    return actor_plan(call->actor)->options.workspace;
}

static struct strv stage_env(const struct call *call, const struct stage *stage)
{
    struct strv env = {0};
    strv_add_all(&env, strv_items(&call->tool_jail.env));
    env_merge(&env, &stage->assignments);
    return env;
}

static char *find_program(const struct call *call, const struct stage *stage)
{
    AUTO_STRV env = stage_env(call, stage);
    return path_find_program(stage->argv.items[0], env_get(&env, "PATH"), workspace_of(call));
}

/* Whether the stage is `aws`, by that name or by the full path of the CLI that is in use. */
static bool is_the_cli(const struct call *call, const struct stage *stage)
{
    const char *name = stage->argv.items[0];
    if (name[0] != '/' || !text_equal(path_name(name), "aws"))
        return text_equal(name, "aws");
    struct launch_plan *plan = actor_plan(call->actor);
    launch_plan_refresh(plan);
    AUTO_FREE char *named = path_resolve(name, NULL);
    AUTO_FREE char *ours = plan->install.program ? path_resolve(plan->install.program, NULL) : NULL;
    return ours && text_equal(named, ours);
}

static void on_run_summary(void *arg, const struct run_summary *summary)
{
    struct run_source *source = arg;
    outcome_add_run(&source->call->outcome, source->index, source->runs, summary);
}

static struct process *start_run_for_shim(void *source, const struct wire_request *asked,
                                          struct buf *notice, struct process_listener listener);

/* `program` has all but what is the same for the whole call. */
static struct process *start_program(struct run_source *source, struct tool_program program,
                                     struct process_listener listener)
{
    struct call *call = source->call;
    struct cli *cli = call->context->cli;
    if (call->refusals < 0 && sandbox_is_supervised(spawner_sandbox(cli->spawner)) &&
        (call->refusals = os_open_log()) < 0)
        return child_refuse(cli->spawner, text_errno("cannot start %s", program.program), listener);
    program.owner = (struct program_owner){cli, call->actor, &call->group, call->tool};
    program.jail = &call->tool_jail;
    program.refusals = call->refusals;
    program.alarm = call->outcome.is_program ? -1 : call->refusals;
    program.start_run = start_run_for_shim;
    program.arg = source;
    struct process *process = tool_program_start(&program, listener);
    run_group_add_root(&call->group, process->keeper);
    return process;
}

/* The CLI's jail has no proxy, so session-manager-plugin runs where any other program would. */
static struct process *start_helper(void *arg, const struct plugin_report *asked,
                                    const struct launch *launch, struct process_listener listener)
{
    struct run_source *source = arg;
    AUTO_STRV assignments = {0};
    STRV_FOREACH (entry, &asked->variables)
        if (!strv_has(&source->call->tool_jail.env, entry))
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
    struct call *call = source->call;
    bool asks_instead = call->outcome.is_program && actor_launcher(call->actor)->is_sealed;
    char *refusal = asks_instead ? NULL : losses_refusal(&call->losses, call->refusals);
    if (refusal)
        return child_refuse(call->context->cli->spawner, refusal, listener);
    request.tool = call->tool;
    request.actor = call->actor;
    request.group = &call->group;
    request.summarise = on_run_summary;
    request.start_helper = start_helper;
    request.arg = source;
    return cli_run(call->context->cli, &request, listener);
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

static struct process *start_undo(struct call *call, struct process_listener listener)
{
    struct program_owner owner = {call->context->cli, call->actor, &call->group, call->tool};
    return undo_stage_start((struct undo_stage_options){owner, &call->pipeline.stages[0].argv,
                                                        call->undo, call->plan,
                                                        &call->outcome.output},
                            listener);
}

static struct process *start_stage(void *arg, size_t index, const struct fd_map *fds,
                                   struct stage_runs *runs, struct process_listener listener)
{
    struct call *call = arg;
    struct spawner *spawner = call->context->cli->spawner;
    const struct stage *stage = &call->pipeline.stages[index];
    struct run_source *source = &call->sources[index];
    *source = (struct run_source){.call = call, .index = index, .runs = runs};
    if (call->undo)
        return start_undo(call, listener);
    if (call->program)
        return start_program(source,
                             (struct tool_program){.is_led = true,
                                                   .program = call->program->file,
                                                   .folder = call->program->folder,
                                                   .argv = &stage->argv,
                                                   .assignments = &stage->assignments,
                                                   .fds = &call->program->fds},
                             listener);
    AUTO_STRV env = stage_env(call, stage);
    runs->is_cli = is_the_cli(call, stage);
    if (runs->is_cli) {
        struct cli_request request = {
            .argv = &stage->argv,
            .env = &env,
            .folder = workspace_of(call),
            .fds = fds,
            .notice = &call->outcome.notices,
        };
        return start_run(source, request, listener);
    }
    AUTO_FREE char *program = find_program(call, stage);
    if (!program)
        return child_refuse(spawner, text_errno("cannot start %s", stage->argv.items[0]), listener);
    struct fd_map with_script = *fds;
    if (call->script >= 0)
        fd_map_set(&with_script, SCRIPT_FD, call->script);
    struct tool_program spec = {.program = program,
                                .folder = workspace_of(call),
                                .argv = &stage->argv,
                                .assignments = &stage->assignments,
                                .fds = &with_script};
    return start_program(source, spec, listener);
}

static void deliver(void *arg, const char *spelling_advice)
{
    struct call *call = arg;
    struct denial_scene scene = {spawner_sandbox(call->context->cli->spawner),
                                 actor_plan(call->actor), &call->tool_jail.policy};
    scene.was_killed = scene.sandbox->backend && scene.sandbox->backend->hides_ungranted &&
                       call->outcome.stages->stages[0].code == EXIT_KILLED &&
                       !call->outcome.stages->timed_out;
    call->outcome.offers_plan = call->group.rehearses && !call->outcome.is_cancelled &&
                                call->context->cli->plan->options.is_sealed;
    struct result result = result_of(&scene, &call->outcome, spelling_advice);
    result.first_command = call_first_command(call);
    call->done(call->arg, &result);
    result_free(&result);
    if (call->outcome.offers_plan) {
        plans_keep(call->context->plans, call->plan);
        call->plan = NULL;
    }
    call_free(call);
}

static void end_cancelled(int fd, short what, void *arg)
{
    deliver(arg, NULL);
}

static void on_stages_done(void *arg, const struct stages_result *result)
{
    struct call *call = arg;
    struct outcome *outcome = &call->outcome;
    consent_free(call->consent);
    call->consent = NULL;
    allowance_free(call->allowance);
    refusals_read(call->refusals, 0, 0, &outcome->refused_files);
    outcome_add_programs(outcome);
    call->state = CALL_ADVISING;
    outcome->stages = result;
    if (outcome->mistyped_argv.count && !outcome->is_program && !result->timed_out &&
        !outcome->is_cancelled)
        call->spelling = spelling_start(call->context->catalog, &outcome->mistyped_argv,
                                        &outcome->mistyped_path, deliver, call);
    if (!call->spelling)
        deliver(call, NULL);
}

void call_cancel(struct call *call)
{
    if (call->state == CALL_RUNNING) {
        consent_abandon(call->consent);
        stages_cancel(call->stages);
    } else if (call->state == CALL_ADVISING) {
        spelling_cancel(&call->spelling);
        call->cancelled =
            clock_timer(spawner_base(call->context->cli->spawner), end_cancelled, call);
        clock_arm(call->cancelled, 0);
    }
    call->state = CALL_CANCELLING;
    call->outcome.is_cancelled = true;
}

char *call_progress(const struct call *call)
{
    /* Clients show progress on the screen, and some log it. */
    AUTO_FREE char *line =
        call->group.has_secrets ? NULL : capture_last_line(&call->outcome.output);
    if (line && !redact_line_holds_secret(line))
        return text_copy(line);
    size_t requests = call->group.request_count;
    if (!requests)
        return text_copy(CALL_NO_PROGRESS);
    return text_format("%zu request%s to AWS so far", requests, requests > 1 ? "s" : "");
}

const char *call_first_command(const struct call *call)
{
    return call->group.first_command;
}

char *call_take_output(struct call *call, enum shown_backlog *backlog)
{
    return shown_so_far(&call->outcome.output,
                        result_output_rules(&call->outcome, RESULT_MAX_BYTES), backlog);
}

static char *load_script(struct call *call, const char *text)
{
    if (strlen(text) > PIPELINE_MAX_BYTES)
        return text_copy("The script is longer than the limit of 2 MiB.");
    AUTO_FREE char *script = paste_cleanup_script(text);
    if (!script[strspn(script, " \t\r\n")])
        return text_copy("The script is empty.");
    call->script = scratch_open_nameless(store_scratch(call->context->store));
    if (call->script < 0 || !fd_write_all(call->script, script, strlen(script)) ||
        lseek(call->script, 0, SEEK_SET) < 0)
        return text_errno("Cannot save the script in the scratch folder");
    AUTO_FREE char *file = text_format("/dev/fd/%d", SCRIPT_FD);
    strv_add_all(&pipeline_add_stage(&call->pipeline)->argv, WORDS("bash", file));
    return NULL;
}

static void load_undo(struct call *call, const struct call_request *request)
{
    strv_add_all(&pipeline_add_stage(&call->pipeline)->argv,
                 WORDS("aws-mcp", "undo", request->text));
    call->undo = json_pack("{ss sb sb}", "call", request->text, "asks", request->shows_undo,
                           "is_dry_run", request->rehearses);
}

/* Before anything runs, so that a typo in the last stage does not come after a deletion. */
static char *check_stage(const struct call *call, const struct stage *stage)
{
    const char *name = stage->argv.items[0];
    if (is_the_cli(call, stage))
        return NULL;
    AUTO_FREE char *program = find_program(call, stage);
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

static char *prepare(struct call *call, const struct call_request *request)
{
    struct launch_plan *plan = actor_plan(call->actor);
    const char *workspace = workspace_of(call);
    char *problem = launch_plan_make_folders(plan);
    if (!problem && seal_obstacle(plan))
        problem = text_format("Nothing was run: %s", plan->seal_obstacle);
    if (!problem && request->is_undo) {
        load_undo(call, request);
        return NULL;
    }
    if (!problem && request->program)
        strv_add_all(&pipeline_add_stage(&call->pipeline)->argv, request->program->words);
    else if (!problem)
        problem = request->is_script
                      ? load_script(call, request->text)
                      : pipeline_parse(&call->pipeline, request->text, plan->options.home);
    if (problem)
        return problem;
    if (!(call->context->private_workspace ? file_make_folders(workspace)
                                           : path_is_folder(workspace)))
        return text_format("The workspace %s is gone. Create it again, or restart the server "
                           "with another AWS_MCP_WORKSPACE.",
                           workspace);
    call->tool_jail = launch_context_for_tools(plan);
    for (size_t i = 0; !problem && !request->program && i < call->pipeline.count; i++)
        problem = check_stage(call, &call->pipeline.stages[i]);
    return problem;
}

/* Last, so that a call which cannot start does not use its plan up. */
static char *take_plan(struct call *call, const struct call_request *request)
{
    if (request->is_undo) {
        call->plan = plan_new(true);
        return NULL;
    }
    if (request->rehearses)
        call->outcome.rehearsal = call->plan = plan_new(false);
    else if (request->plan && !(call->plan = plans_take(call->context->plans, request->plan)))
        return text_copy("There is no such plan. A plan lasts an hour, and is good once. Nothing "
                         "was run. Rehearse again with aws_cli_read.");
    call->group.rehearses = request->rehearses;
    call->group.follows_plan = request->plan;
    return NULL;
}

static void on_question(void *arg, json_t *question, int socket)
{
    struct call *call = arg;
    char *warning = call->outcome.is_program
                        ? losses_warning(&call->losses, call->refusals, &call->tool_jail.policy)
                        : NULL;
    if (warning)
        consent_add_doubt(call->consent, warning);
    consent_add(call->consent, question, socket);
}

void call_ask_again(struct call *call)
{
    if (call->state != CALL_RUNNING)
        return;
    consent_ask_again(call->consent);
    losses_forget(&call->losses, call->refusals);
}

static void on_waiting(void *arg, bool is_waiting)
{
    struct call *call = arg;
    call->group.owner.waits_for_person = is_waiting;
    stages_hold_deadline(call->stages, is_waiting);
}

static void on_exceeded(void *call, char *reason)
{
    stages_fail(((struct call *)call)->stages, reason);
}

struct call *call_start(struct run_context *context, const struct call_request *request,
                        call_done_fn *done, void *arg, char **problem)
{
    struct actor *actor = request->actor ? request->actor : context->cli->actor;
    struct call *call = mem_alloc(sizeof *call);
    *call = (struct call){
        .context = context,
        .actor = actor,
        .tool = request->tool,
        .done = done,
        .arg = arg,
        .program = request->program,
        .script = -1,
        .refusals = -1,
        .group = {.id = text_random_id(), .is_background = request->is_background},
        .outcome =
            {
                .group = &call->group,
                .is_script = request->is_script,
                .is_undo = request->is_undo,
                .is_program = request->program,
                .is_in_journal = context->journal,
                .compacts_json = actor_launcher(actor)->only_reads,
                .limits_size = context->limits_size,
                .output =
                    {
                        .store = context->store,
                        .in_memory = request->is_background ? IN_MEMORY_IN_BACKGROUND : IN_MEMORY,
                        .window.max_chars = context->max_output,
                    },
                .timeout_seconds = request->timeout_seconds,
                .mixes_errors = text_has_one_of(request->text, WORDS("2>&1", "|&", "&>")),
            },
    };
    *problem = prepare(call, request);
    *problem = *problem ? *problem : take_plan(call, request);
    if (*problem) {
        call_free(call);
        return NULL;
    }
    call->consent = consent_new(&(struct consent_options){
        spawner_base(context->cli->spawner), request->asker, context->control, call->plan,
        on_waiting, call, .is_for_a_program = request->program});
    call->group.ask = on_question;
    call->group.ask_arg = call;
    call->sources = mem_alloc(call->pipeline.count * sizeof *call->sources);
    call->stages = stages_start(&(struct stages_options){
        .base = spawner_base(context->cli->spawner),
        .store = context->store,
        .pipeline = &call->pipeline,
        .group = &call->group,
        .timeout_ms = request->program ? -1 : request->timeout_seconds * 1000,
        .output = &call->outcome.output,
        .start = start_stage,
        .done = on_stages_done,
        .arg = call,
    });
    call->program = NULL;
    const struct launch_options *options = &actor_plan(actor)->options;
    if (options->only_reads)
        call->allowance = allowance_start(context->cli->spawner, &call->group,
                                          scratch_path(options->reading), on_exceeded, call);
    return call;
}
