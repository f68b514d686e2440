/*     LISTENING --> PREPARING --> LOGGING --> RUNNING --> ENDED
 *
 * LISTENING  The message has not all arrived.
 * PREPARING  The CLI is asked for its version and CA bundle, unless a run has told them. The
 *            gateway needs both, and must not take them from a script.
 * LOGGING    The start line is being written.
 * RUNNING    Python has the control socket. Any byte from it says that an exception is ending it.
 * ENDED      The permit is over and logged, and the listener is told in the loop's next turn. Every
 *            state can lead here. */
#include "cli/python_run.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/lookup.h"
#include "cli/python_message.h"
#include "cli/python_route.h"
#include "gateway/control.h"
#include "gateway_control/permit.h"

enum { LOOKUP_MS = 120000 };

enum python_state {
    PYTHON_LISTENING,
    PYTHON_PREPARING,
    PYTHON_LOGGING,
    PYTHON_RUNNING,
    PYTHON_ENDED,
};

struct python_run {
    struct process process;
    enum python_state state;
    struct cli *cli;
    struct python_caller caller;
    int socket;
    struct event *watch, *ended;
    struct buf line;
    struct python_message message;
    struct lookup *lookup;
    struct audit_entry *audit_entry;
    struct gateway_permit *permit;
    int code;
};

static void on_ended(int fd, short what, void *arg)
{
    struct python_run *run = arg;
    struct process_listener listener = run->process.listener;
    struct process_end end = {.code = run->code};
    clock_release(&run->ended);
    buf_free(&run->line);
    python_message_free(&run->message);
    free(run);
    process_tell(listener, &end);
}

static void finish(struct python_run *run, int code)
{
    run->state = PYTHON_ENDED;
    run->code = code;
    lookup_cancel(&run->lookup);
    gateway_permit_end(&run->permit);
    audit_end(&run->audit_entry, code);
    clock_release(&run->watch);
    control_hang_up(&run->socket);
    clock_arm(run->ended, 0);
}

/* Takes over `problem`. */
static void refuse(struct python_run *run, char *problem)
{
    control_tell(run->socket, json_pack("{so}", "problem", json_text(problem)), -1);
    free(problem);
    finish(run, EXIT_CANNOT_RUN);
}

static void on_gateway_report(void *arg, const json_t *report)
{
    const struct python_run *run = arg;
    run_group_note(run->caller.group, run->audit_entry, report);
}

static void on_question(void *arg, json_t *question, int socket)
{
    const struct python_run *run = arg;
    run_group_ask(run->caller.group, run->state == PYTHON_RUNNING, question, socket);
}

static void on_logged(void *arg, const char *problem)
{
    struct python_run *run = arg;
    if (problem) {
        refuse(run, text_copy(problem));
        return;
    }
    run->permit =
        gateway_permit_new(run->cli->runs.gateway, actor_launcher(run->caller.actor)->only_reads,
                           (struct gateway_listener){on_gateway_report, on_question, run});
    if (!run->permit) {
        refuse(run, text_errno("cannot make a socket"));
        return;
    }
    const struct cli_facts *facts = &run->cli->runs.facts;
    run->state = PYTHON_RUNNING;
    *run->caller.has_acted = true;
    gateway_permit_issue(run->permit,
                         (struct gateway_run){facts->version, facts->ca_file, run->message.profile,
                                              .is_held = true, run->message.access_key_id});
    control_tell(run->socket, json_pack("{so}", "ca_file", json_text(facts->ca_file)),
                 gateway_permit_control(run->permit));
}

static void start_logging(struct python_run *run)
{
    struct audit_facts facts = {
        .tool = run->caller.tool,
        .call = run->caller.group->id,
        .argv = &run->message.safe_argv,
        .profile = run->message.profile,
        .access_key_id = run->message.access_key_id,
        .backend = run->cli->runs.backend,
    };
    run->state = PYTHON_LOGGING;
    run->audit_entry = audit_start(run->cli->runs.audit, &facts, on_logged, run);
}

static void on_lookup(void *arg, const struct lookup_result *result)
{
    struct python_run *run = arg;
    run->lookup = NULL;
    if (result->succeeded)
        start_logging(run);
    else
        refuse(run, text_format("the gateway needs the AWS CLI with the server's plugin: %.2000s",
                                result->errors));
}

static void prepare_permit(struct python_run *run)
{
    if (cli_knows_its_facts(run->cli)) {
        start_logging(run);
        return;
    }
    run->state = PYTHON_PREPARING;
    run->lookup = lookup_start(run->cli, NULL, WORDS("version"), LOOKUP_MS, on_lookup, run);
}

static void take_message(struct python_run *run)
{
    if (!python_message_parse(run->line.data, run->line.len, &run->message)) {
        refuse(run, text_copy("the message is malformed, or over the limit of 16 KiB."));
        return;
    }
    struct python_route route = python_route_of(run->cli, actor_plan(run->caller.actor));
    AUTO_FREE char *problem = route.problem;
    if (run->message.ask == PYTHON_ASKS_SETTINGS) {
        control_tell(run->socket, python_route_describe(&route, actor_plan(run->caller.actor)), -1);
        finish(run, EXIT_SUCCESS);
    } else if (problem) {
        refuse(run, text_copy(problem));
    } else {
        prepare_permit(run);
    }
}

/* A script may hold this end of the socket too, so read(2) could be made to wait. */
static ssize_t receive(struct python_run *run)
{
    struct fd_map unwanted = {0};
    ssize_t got = fd_receive(run->socket, &run->line, PYTHON_MESSAGE_MAX_BYTES, &unwanted);
    fd_map_close(&unwanted);
    return got;
}

static void on_readable(int fd, short what, void *arg)
{
    struct python_run *run = arg;
    ssize_t got = receive(run);
    if (got < 0 && fd_would_block())
        return;
    if (got <= 0) {
        finish(run, run->code);
    } else if (run->state != PYTHON_LISTENING) {
        run->code = EXIT_FAILURE;
        buf_truncate(&run->line, 0);
    } else if (run->line.len > PYTHON_MESSAGE_MAX_BYTES ||
               memchr(run->line.data, '\n', run->line.len)) {
        take_message(run);
    }
}

/* The script's end can be seen before that of its Python, which then was not stopped. */
static void python_run_stop(struct process *process)
{
    struct python_run *run = (struct python_run *)process;
    if (run->state == PYTHON_ENDED)
        return;
    if (!fd_has_no_reader(run->socket))
        finish(run, EXIT_KILLED);
    else
        finish(run, receive(run) > 0 ? EXIT_FAILURE : run->code);
}

struct process *python_run_start(struct cli *cli, struct python_caller caller, int socket,
                                 struct process_listener listener)
{
    struct python_run *run = mem_alloc(sizeof *run);
    *run = (struct python_run){
        .process = {python_run_stop, listener},
        .cli = cli,
        .caller = caller,
        .socket = socket,
        .watch = clock_watch(cli->runs.base, socket, on_readable, run),
        .ended = clock_timer(cli->runs.base, on_ended, run),
    };
    return &run->process;
}
