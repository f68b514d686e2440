/*     QUEUED --> STARTING --> RUNNING --> ENDED
 *        |          |            |          ^
 *        +----------+------------+--> STOPPING
 *
 * QUEUED    It waits for a place, and has no process.
 * STARTING  A worker loads and parses the command, and then asks whether it may act. The answer is
 *           yes once the audit log has the start line. Until then the command has done nothing, so
 *           a worker that declines it is replaced, in the end by a cold one. A query never asks,
 *           and stays in this state.
 * RUNNING   It acts. From here on no other worker ever gets the command.
 * STOPPING  It was stopped or refused. A run that had not acted is killed at once, and never will.
 *           One that had is interrupted, as by Ctrl-C, and killed if it outlasts its grace time.
 * ENDED     The worker is gone or idle, and any helper is gone. The run is logged, leaves the
 *           queue, is freed, and tells its listener. No field holds this state. */
#include "cli/run.h"

#include <string.h>
#include <unistd.h>

#include "audit/redact.h"
#include "aws/environment.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "cli/unsealed_changes.h"
#include "gateway_control/permit.h"
#include "model/arns.h"
#include "shell/aws_line.h"

enum run_state { RUN_QUEUED, RUN_STARTING, RUN_RUNNING, RUN_STOPPING };

struct run {
    struct process process;
    struct run_services *services;
    struct run_spec spec;
    enum run_state state;
    struct run_ticket ticket; /* it has an owner while it is in the queue */
    struct worker *worker;
    struct audit_entry *audit_entry;
    struct gateway_permit *permit;
    struct unsealed_changes changes;
    struct process *helper; /* a program in the tool jail, for which the worker waits */
    struct event *timer;    /* in STOPPING: kills the worker, or ends a run that has none */

    /* What the worker has reported. */
    struct strv safe_argv, path;
    bool inputs[FD_NUMBER_LIMIT];
    char *profile, *access_key_id, *unseen_error;
    json_t *findings;
    bool needs_cleanup, has_reported_end;
    int reported_code;
    enum run_result reported_result;

    pid_t worker_pid;      /* once the worker has started */
    off_t refusals_offset; /* where the launcher's file of refusals ended when the run began */
    bool has_reused_worker, acted, stopped, is_paused;
};

static struct run_queue *queue_of(const struct run *run)
{
    return run->spec.group->is_background ? run->services->background_queue : run->services->queue;
}

static void leave_queue(struct run *run)
{
    if (run->ticket.owner)
        run_queue_leave(queue_of(run), &run->ticket);
    run->ticket.owner = NULL;
}

static void run_free(struct run *run)
{
    struct launch *launch = &run->spec.launch;
    run->services->unfinished--;
    clock_release(&run->timer);
    fd_map_close(&launch->fds);
    strv_free(&launch->argv);
    strv_free(&launch->env);
    free(launch->folder);
    free(run->spec.problem);
    strv_free(&run->safe_argv);
    strv_free(&run->path);
    free(run->profile);
    free(run->access_key_id);
    json_decref(run->findings);
    free(run->unseen_error);
    unsealed_changes_free(&run->changes);
    free(run);
}

static void summarise(struct run *run, const struct process_end *end)
{
    if (!run->safe_argv.count)
        redact_unreported(&run->spec.launch.argv, &run->safe_argv);
    /* A wrapper round the CLI may exit with a status of its own. */
    bool report_holds = run->has_reported_end && run->reported_code == end->code && !run->stopped;
    enum run_result by_code = end->code ? RUN_FAILED : RUN_SUCCEEDED;
    AUTO_REFUSALS refusals = {0};
    if (end->code && run->worker_pid)
        refusals_read(run->spec.launcher->refusals, run->refusals_offset, run->worker_pid,
                      &refusals);
    struct run_summary summary = {
        .result = report_holds ? run->reported_result : by_code,
        .refusals = &refusals,
        .code = end->code,
        .argv = &run->spec.launch.argv,
        .safe_argv = &run->safe_argv,
        .path = &run->path,
        .findings = run->findings,
        .unseen_error = report_holds ? run->unseen_error : NULL,
        .acted = run->acted,
        .stopped = run->stopped,
    };
    run->spec.summarise(run->spec.arg, &summary);
}

static void finish(struct run *run, struct process_end end)
{
    if (run->spec.problem)
        end = (struct process_end){.code = EXIT_CANNOT_RUN, .problem = run->spec.problem};
    else if (run->stopped)
        end = (struct process_end){.code = EXIT_KILLED};
    AUTO_FREE char *problem = text_copy(end.problem);
    end.problem = problem;
    /* With no supervisor, this is all that tells a later `aws` in a pipe of the failure. */
    if (end.code && run->services->spoils_pipes)
        fd_spoil(fd_map_get(&run->spec.launch.fds, STDOUT_FILENO));
    gateway_permit_end(&run->permit);
    audit_end(&run->audit_entry, end.code);
    leave_queue(run);
    if (run->spec.summarise && run->process.listener.ended)
        summarise(run, &end);
    struct process_listener listener = run->process.listener;
    run_free(run);
    process_tell(listener, &end);
}

static void on_timer(int fd, short what, void *arg)
{
    struct run *run = arg;
    if (run->worker)
        run->worker->kill(run->worker);
    else if (!run->helper)
        finish(run, (struct process_end){0});
}

static void run_pause(struct process *process, bool is_paused)
{
    struct run *run = (struct run *)process;
    if (run->state == RUN_RUNNING && run->worker && (is_paused || run->is_paused))
        run->worker->pause(run->worker, is_paused);
    run->is_paused = is_paused;
}

static void begin_stopping(struct run *run)
{
    const struct run_services *services = run->services;
    run_pause(&run->process, false);
    run->state = RUN_STOPPING;
    process_stop(run->helper);
    if (!run->worker) {
        leave_queue(run);
        clock_arm(run->timer, 0);
    } else if (run->acted) {
        run->worker->interrupt(run->worker);
        clock_arm(run->timer, run->needs_cleanup ? services->cleanup_grace_ms : services->grace_ms);
    } else {
        audit_end(&run->audit_entry, run->spec.problem ? EXIT_CANNOT_RUN : EXIT_KILLED);
        run->worker->kill(run->worker);
    }
}

static void stop(struct run *run)
{
    if (run->state == RUN_STOPPING)
        return;
    run->stopped = !run->has_reported_end;
    begin_stopping(run);
}

static void run_stop(struct process *process)
{
    stop((struct run *)process);
}

static void refuse(struct run *run, char *problem)
{
    run->spec.problem = problem;
    begin_stopping(run);
}

static bool is_wanted(const struct run *run)
{
    return !run->spec.group || !run->spec.group->is_closed;
}

static void on_logged(void *arg, const char *problem)
{
    struct run *run = arg;
    if (problem) {
        refuse(run, text_format("not run: %s", problem));
    } else if (!is_wanted(run)) {
        stop(run);
    } else {
        run->state = RUN_RUNNING;
        run->acted = true;
        run->changes =
            (struct unsealed_changes){run->services->journal, audit_describe(run->audit_entry)};
        const struct cli_facts *facts = &run->services->facts;
        gateway_permit_issue(run->permit,
                             (struct gateway_run){facts->version, facts->ca_file, run->profile,
                                                  run->spec.group->id,
                                                  .rehearses = run->spec.group->rehearses,
                                                  .follows_plan = run->spec.group->follows_plan,
                                                  .logged = audit_describe(run->audit_entry)});
        run_pause(&run->process, run->is_paused);
        run->worker->answer(run->worker, true);
    }
}

static void on_command(struct run *run, const struct plugin_report *command)
{
    const struct launch *launch = &run->spec.launch;
    if (run->state != RUN_STARTING || run->audit_entry || launch->is_query || !is_wanted(run)) {
        stop(run);
        return;
    }
    if (command->hidden)
        redact_reported(&launch->argv, command->hidden, command->hidden_count, &run->safe_argv);
    else
        redact_unreported(&launch->argv, &run->safe_argv);
    strv_add_all(&run->path, strv_items(&command->path));
    struct run_group *group = run->spec.group;
    if (!group->first_command)
        group->first_command = redact_quote(&run->safe_argv);
    group->has_secrets |= redact_command_prints_secret(&run->path);
    memcpy(run->inputs, command->inputs, sizeof run->inputs);
    const char *profile =
        command->profile ? command->profile : aws_line_option(&launch->argv, "--profile");
    run->profile = text_copy(profile ? profile : environment_profile(&launch->env));
    run->access_key_id = text_copy(command->access_key_id);
    struct audit_facts facts = {
        .tool = run->spec.tool,
        .call = group->id,
        .argv = &run->safe_argv,
        .profile = run->profile,
        .access_key_id = command->access_key_id,
        .backend = run->services->backend,
    };
    run->audit_entry = audit_start(run->services->audit, &facts, on_logged, run);
}

static void keep_finding(struct run *run, const struct plugin_report *report)
{
    if (!run->findings)
        run->findings = json_array();
    if (json_array_size(run->findings) < RUN_MAX_FINDINGS)
        json_array_append_new(
            run->findings, json_pack("{so so so so}", "code", json_text(report->finding), "detail",
                                     json_text(report->detail), "profile", json_text(run->profile),
                                     "access_key_id", json_text(run->access_key_id)));
}

static void note_request(void *arg, const json_t *report)
{
    struct run *run = arg;
    if (run->audit_entry)
        run_group_note(run->spec.group, run->audit_entry, report);
}

/* Returns whether the worker may send it. */
static bool begin_change(struct run *run, json_t *report)
{
    AUTO_FREE char *refusal = unsealed_changes_begin(&run->changes, report);
    if (refusal) {
        json_object_set_new(json_object_get(report, "request"), "decision", json_string("refused"));
        json_object_set_new(report, "refusal", json_text(refusal));
    }
    note_request(run, report);
    return !refusal;
}

/* A sealed CLI is not believed, and the gateway reports for it. */
static void on_request(struct run *run, const struct plugin_report *report)
{
    bool is_believed = !run->spec.launcher->is_sealed && run->acted;
    if (is_believed)
        arns_add(report->facts, json_object_get(report->facts, "parameters"));
    if (report->event == PLUGIN_CHANGE) {
        run->worker->answer(run->worker, is_believed && begin_change(run, report->facts));
        return;
    }
    if (is_believed && report->event == PLUGIN_CHANGED)
        unsealed_changes_end(&run->changes, report->facts);
    if (is_believed && (report->event == PLUGIN_REQUEST || json_object_get(report->facts, "error")))
        note_request(run, report->facts);
}

static void on_helper_end(void *arg, const struct process_end *end)
{
    struct run *run = arg;
    run->helper = NULL;
    if (run->worker)
        run->worker->answer(run->worker, !end->code);
    else
        finish(run, (struct process_end){.code = EXIT_KILLED});
}

static void start_helper(struct run *run, const struct plugin_report *asked)
{
    if (run->state == RUN_RUNNING && is_wanted(run) && run->spec.start_helper && !run->helper)
        run->helper = run->spec.start_helper(run->spec.arg, asked, &run->spec.launch,
                                             (struct process_listener){on_helper_end, run});
    else
        run->worker->answer(run->worker, false);
}

static void on_report(void *arg, const struct plugin_report *report)
{
    struct run *run = arg;
    switch (report->event) {
    case PLUGIN_READY: /* from a spare that got the command while it was loading */
        break;
    case PLUGIN_STARTED:
        run->worker_pid = run->worker->pid;
        if (run->spec.group)
            run_group_add_root(run->spec.group, run->worker_pid);
        json_decref(run->services->facts.report);
        run->services->facts =
            (struct cli_facts){json_incref(report->facts), report->version, report->ca_file, true};
        break;
    case PLUGIN_REQUEST:
    case PLUGIN_CHANGE:
    case PLUGIN_CHANGED:
        on_request(run, report);
        break;
    case PLUGIN_COMMAND:
        on_command(run, report);
        break;
    case PLUGIN_CONFIRM:
        if (run->state == RUN_RUNNING && is_wanted(run))
            run->worker->answer(run->worker, true);
        else
            stop(run);
        break;
    case PLUGIN_NEEDS_CLEANUP:
        run->needs_cleanup = true;
        break;
    case PLUGIN_FINDING:
        keep_finding(run, report);
        break;
    case PLUGIN_HELPER:
        start_helper(run, report);
        break;
    case PLUGIN_ENDED:
        run->has_reported_end = true;
        run->reported_code = report->code;
        run->reported_result = report->result;
        free(run->unseen_error);
        run->unseen_error = text_copy(report->unseen_error);
        break;
    }
}

static void start_worker(void *arg);

static void on_worker_end(void *arg, const struct process_end *worker_end, bool declined)
{
    struct run *run = arg;
    run->worker = NULL;
    if (run->spec.group)
        run_group_remove_root(run->spec.group, run->worker_pid);
    if (run->helper) {
        process_stop(run->helper);
        return;
    }
    if (declined && run->state == RUN_STARTING && !run->audit_entry) {
        log_write(LOG_DEBUG, "a warm worker declined the command, which now starts afresh");
        run->spec.launch.must_be_cold = !run->has_reused_worker;
        start_worker(run);
        return;
    }
    struct process_end end = *worker_end;
    if (!end.problem && !run->has_reported_end) {
        end.code = end.code ? end.code : EXIT_KILLED;
        end.problem = run->acted ? "the AWS CLI's process died in mid-run. The command may or may "
                                   "not have taken effect, so it was not repeated: check before "
                                   "you run it again."
                                 : "the AWS CLI's process died before it began the command.";
    }
    finish(run, end);
}

/* The supervisor notes a refusal once for each worker, so its next run would miss the hint. */
static bool was_refused_a_file(const struct run *run)
{
    AUTO_REFUSALS refusals = {0};
    refusals_read(run->spec.launcher->refusals, run->refusals_offset, run->worker_pid, &refusals);
    for (size_t i = 0; i < refusals.count; i++)
        if (refusals.items[i].weight >= REFUSAL_NOTABLE)
            return true;
    return false;
}

static void on_worker_idle(void *arg, const struct process_end *end)
{
    struct run *run = arg;
    struct run_group *group = run->spec.group;
    run_pause(&run->process, false);
    if (group && group->id && run->state == RUN_RUNNING && !run->helper && !was_refused_a_file(run))
        idle_workers_add(&group->idle_workers, run->services->base, run->worker);
    else
        run->worker->discard(run->worker);
    on_worker_end(run, end, false);
}

static void on_question(void *arg, json_t *question, int socket)
{
    const struct run *run = arg;
    run_group_ask(run->spec.group, run->state == RUN_RUNNING, &run->safe_argv, question, socket);
}

static void start_worker(void *arg)
{
    struct run *run = arg;
    struct launcher *launcher = run->spec.launcher;
    struct run_services *services = run->services;
    run->state = RUN_STARTING;
    if (!is_wanted(run)) {
        stop(run);
        return;
    }
    if (!run->permit && launcher->is_sealed && !run->spec.launch.is_query) {
        run->permit = gateway_permit_new(services->gateway, launcher->only_reads,
                                         (struct gateway_listener){note_request, on_question, run});
        if (!run->permit) {
            refuse(run, text_errno("cannot start the AWS CLI"));
            return;
        }
    }
    run->spec.launch.control = gateway_permit_control(run->permit);
    char *problem = NULL;
    run->worker = launcher->start(
        launcher, &run->spec.launch,
        (struct worker_listener){on_report, on_worker_end, run, on_worker_idle}, &problem);
    if (run->worker)
        run->has_reused_worker = run->worker->is_reused;
    else
        refuse(run, problem);
}

/* Returns whether it may start at once. */
static bool enter_queue(struct run *run)
{
    run->ticket = (struct run_ticket){
        .owner = &run->spec.group->owner,
        .fds = &run->spec.launch.fds,
        .inputs = run->inputs,
        .admitted = start_worker,
        .arg = run,
    };
    bool may_start = run_queue_enter(queue_of(run), &run->ticket);
    if (!may_start)
        log_write(LOG_DEBUG, "a command waits for its turn");
    return may_start;
}

struct process *run_start(struct run_services *services, const struct run_spec *spec,
                          struct process_listener listener)
{
    struct run *run = mem_alloc(sizeof *run);
    *run = (struct run){
        .process = {run_stop, listener, .pause = run_pause},
        .services = services,
        .spec = *spec,
        .timer = clock_timer(services->base, on_timer, run),
    };
    run->spec.launch.idle = spec->group ? &spec->group->idle_workers : NULL;
    /* With no other run under way, nothing in the file is needed any more. */
    if (services->unfinished++ || ftruncate(spec->launcher->refusals, 0) < 0)
        run->refusals_offset = lseek(spec->launcher->refusals, 0, SEEK_END);
    if (spec->problem)
        begin_stopping(run);
    else if (!spec->group || enter_queue(run))
        start_worker(run);
    return &run->process;
}
