/* The states of a call. On leaving either of the last two, it delivers its result and is freed.
 *
 * RUNNING     The stages run.
 * ADVISING    They have ended, and the catalog is asked what a mistyped command should have been.
 * CANCELLING  It was told to stop in either state, and ends when the stages have. */
#include "run/call.h"

#include "audit/redact.h"
#include "aws/seal.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "catalog/spelling.h"
#include "run/read_limits.h"
#include "run/stage_starter.h"
#include "run/undo_stage.h"

/* Background calls are many and last long, so their output goes to a file early. */
enum { IN_MEMORY = 256 * KIB, IN_MEMORY_IN_BACKGROUND = 16 * KIB };

enum call_state { CALL_RUNNING, CALL_ADVISING, CALL_CANCELLING };

struct call {
    struct run_context *context;
    struct program_owner owner; /* of all that it starts */
    enum call_state state;
    call_done_fn *done;
    void *arg;

    struct call_input input;
    struct launch_context tool_jail; /* empty for an undo */
    struct stage_starter *starter;   /* NULL for an undo */
    struct stages *stages;
    struct losses losses;
    struct read_limits *read_limits;
    struct run_group group;
    struct consent *consent;
    struct plan *plan; /* the one that it makes or follows, or NULL */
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
    stage_starter_free(call->starter);
    run_group_free(&call->group);
    launch_context_free(&call->tool_jail);
    losses_free(&call->losses);
    call_input_free(&call->input);
    outcome_free(&call->outcome);
    free(call);
}

static struct spawner *spawner_of(const struct call *call)
{
    return call->owner.cli->spawner;
}

static struct process *start_stage(void *arg, size_t index, const struct fd_map *fds,
                                   struct stage_runs *runs, struct process_listener listener)
{
    struct call *call = arg;
    if (call->starter)
        return stage_starter_start(call->starter, index, fds, runs, listener);
    struct undo_stage_options undo = {call->owner, &call->input.pipeline.stages[0].argv,
                                      call->input.undo, call->plan, &call->outcome.output};
    return undo_stage_start(undo, listener);
}

static void deliver(void *arg, const char *spelling_advice)
{
    struct call *call = arg;
    const struct stages_result *ended = call->outcome.stages;
    struct denial_context context = {spawner_sandbox(spawner_of(call)),
                                     actor_basis(call->owner.actor), &call->tool_jail.policy};
    context.was_killed = context.sandbox->backend && context.sandbox->backend->hides_ungranted &&
                         ended->stages[0].code == EXIT_KILLED && !ended->timed_out;
    const struct launch_basis *of_server = call->owner.cli->basis;
    call->outcome.offers_plan =
        call->group.rehearses && !call->outcome.is_cancelled && of_server->options.is_sealed;
    struct result result = result_of(&context, &call->outcome, spelling_advice);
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
    read_limits_free(call->read_limits);
    refusals_read(call->losses.file, 0, 0, &outcome->refused_files);
    outcome_add_programs(outcome);
    call->state = CALL_ADVISING;
    outcome->stages = result;
    if (outcome->mistyped_argv.count && outcome->kind != CALL_EXEC && !result->timed_out &&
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
        call->cancelled = clock_timer(spawner_base(spawner_of(call)), end_cancelled, call);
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

static char *check_workspace(const struct call *call, const char *workspace)
{
    if (call->context->private_workspace ? file_make_folders(workspace) : path_is_folder(workspace))
        return NULL;
    return text_format("The workspace %s is gone. Create it again, or restart the server "
                       "with another AWS_MCP_WORKSPACE.",
                       workspace);
}

static char *prepare(struct call *call, const struct call_request *request)
{
    struct launch_basis *basis = actor_basis(call->owner.actor);
    char *problem = launch_basis_make_folders(basis);
    if (problem)
        return problem;
    if (seal_obstacle(basis))
        return text_format("Nothing was run: %s", basis->seal_obstacle);
    problem = call_input_load(&call->input, request, store_scratch(call->context->store),
                              basis->options.home);
    if (problem || request->kind == CALL_UNDO ||
        (problem = check_workspace(call, basis->options.workspace)))
        return problem;
    call->tool_jail = launch_context_for_tools(basis);
    call->starter = stage_starter_new(&(struct stage_starter_options){
        call->owner, &call->input, &call->tool_jail, &call->losses, &call->outcome});
    return stage_starter_check(call->starter);
}

/* Last, so that a call which cannot start does not use its plan up. */
static char *take_plan(struct call *call, const struct call_request *request)
{
    if (request->kind == CALL_UNDO) {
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
    char *warning = call->outcome.kind == CALL_EXEC
                        ? losses_warning(&call->losses, &call->tool_jail.policy)
                        : NULL;
    if (warning)
        consent_set_warning(call->consent, warning);
    consent_add(call->consent, question, socket);
}

void call_ask_again(struct call *call)
{
    if (call->state != CALL_RUNNING)
        return;
    consent_ask_again(call->consent);
    losses_forget(&call->losses);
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

static struct outcome empty_outcome(const struct call *call, const struct call_request *request)
{
    const struct run_context *context = call->context;
    return (struct outcome){
        .group = &call->group,
        .kind = request->kind,
        .is_in_journal = context->journal,
        .compacts_json = actor_launcher(call->owner.actor)->only_reads,
        .limits_size = context->limits_size,
        .output.store = context->store,
        .output.in_memory = request->is_background ? IN_MEMORY_IN_BACKGROUND : IN_MEMORY,
        .output.window.max_chars = context->max_output,
        .timeout_seconds = request->timeout_seconds,
        .mixes_errors = text_has_one_of(request->text, WORDS("2>&1", "|&", "&>")),
    };
}

static void run(struct call *call, const struct call_request *request)
{
    struct event_base *base = spawner_base(spawner_of(call));
    bool is_exec = request->kind == CALL_EXEC;
    call->consent = consent_new(&(struct consent_options){
        base, request->asker, call->context->control, call->plan, on_waiting, call, is_exec});
    call->group.ask = on_question;
    call->group.ask_arg = call;
    call->stages = stages_start(&(struct stages_options){
        .base = base,
        .store = call->context->store,
        .pipeline = &call->input.pipeline,
        .group = &call->group,
        .timeout_ms = is_exec ? -1 : request->timeout_seconds * 1000,
        .output = &call->outcome.output,
        .start = start_stage,
        .done = on_stages_done,
        .arg = call,
    });
    call->input.program = NULL;
    const struct launch_options *options = &actor_basis(call->owner.actor)->options;
    if (options->only_reads)
        call->read_limits = read_limits_start(spawner_of(call), &call->group,
                                              scratch_path(options->reading), on_exceeded, call);
}

struct call *call_start(struct run_context *context, const struct call_request *request,
                        call_done_fn *done, void *arg, char **problem)
{
    struct actor *actor = request->actor ? request->actor : context->cli->actor;
    struct call *call = mem_alloc(sizeof *call);
    *call = (struct call){
        .context = context,
        .owner = {context->cli, actor, &call->group, request->tool},
        .done = done,
        .arg = arg,
        .input = CALL_INPUT_EMPTY,
        .losses = LOSSES_NONE,
        .group = {.id = text_random_id(), .is_background = request->is_background},
    };
    call->outcome = empty_outcome(call, request);
    *problem = prepare(call, request);
    *problem = *problem ? *problem : take_plan(call, request);
    if (*problem) {
        call_free(call);
        return NULL;
    }
    run(call, request);
    return call;
}
