#include "proxy/handover.h"

#include <sys/queue.h>

#include "aws/seal.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "cli/lookup.h"
#include "gateway/control.h"
#include "gateway_control/permit.h"

enum { LOOKUP_MS = 120000, MAX_WAITING = 1024 };

/* A connection that the gateway has not taken yet. All three stay open here until it has, since
 * macOS drops a socket whose only reference is in flight. */
struct waiting {
    TAILQ_ENTRY(waiting) link;
    struct handover *handover;
    int connection, ours, theirs;
    struct event *taken; /* NULL until it has been sent */
};

struct handover {
    struct program_owner owner;
    struct program_runs *runs;
    int alarm;
    struct gateway_permit *permit;
    struct lookup *lookup; /* of the CLI's version and CA bundle, which the gateway needs */
    struct event *turned_away;
    bool has_failed;
    TAILQ_HEAD(, waiting) queue;
    size_t count;
};

struct handover *handover_new(struct program_owner owner, struct program_runs *runs, int alarm)
{
    struct handover *handover = mem_alloc(sizeof *handover);
    *handover = (struct handover){.owner = owner, .runs = runs, .alarm = alarm};
    TAILQ_INIT(&handover->queue);
    return handover;
}

static void waiting_free(struct waiting *waiting)
{
    TAILQ_REMOVE(&waiting->handover->queue, waiting, link);
    waiting->handover->count--;
    clock_release(&waiting->taken);
    fd_close(&waiting->connection);
    fd_close(&waiting->ours);
    fd_close(&waiting->theirs);
    free(waiting);
}

static void close_all(struct handover *handover)
{
    lookup_cancel(&handover->lookup);
    clock_release(&handover->turned_away);
    gateway_permit_end(&handover->permit);
    for (struct waiting *waiting = TAILQ_FIRST(&handover->queue), *next; waiting; waiting = next) {
        next = TAILQ_NEXT(waiting, link);
        waiting_free(waiting);
    }
}

/* No second gateway is tried, since an SDK would repeat there what may have been sent. Takes over
 * `reason`. */
static void fail(struct handover *handover, char *reason)
{
    AUTO_JSON *report = json_pack("{so}", "refusal", json_text(reason));
    free(reason);
    program_runs_note(handover->runs, report);
    handover->has_failed = true;
    close_all(handover);
}

static void send_what_fits(struct handover *handover);

static void on_taken(int fd, short what, void *arg)
{
    struct waiting *waiting = arg;
    struct handover *handover = waiting->handover;
    waiting_free(waiting);
    send_what_fits(handover);
}

static void send_what_fits(struct handover *handover)
{
    struct waiting *waiting;
    TAILQ_FOREACH (waiting, &handover->queue, link) {
        if (waiting->taken)
            continue;
        if (fd_send_now(gateway_permit_control(handover->permit), "+", 1,
                        (int[]){waiting->theirs, waiting->connection}, 2) != 1)
            return;
        waiting->taken =
            clock_watch(handover->owner.cli->runs.base, waiting->ours, on_taken, waiting);
    }
}

static void on_report(void *handover, const json_t *report)
{
    program_runs_note(((struct handover *)handover)->runs, report);
}

static void on_question(void *arg, json_t *question, int socket)
{
    const struct handover *handover = arg;
    AUTO_STRV command = json_strings(json_object_get(question, "argv"), NULL);
    if (json_object_get(question, "run"))
        program_runs_enter(handover->runs, json_object_get(question, "run"), socket);
    else
        run_group_ask(handover->owner.group, true, &command, question, socket);
}

static void on_turned_away(int fd, short what, void *handover)
{
    AUTO_BUF reason = {0};
    fd_read_some(fd, &reason);
    fail(handover, text_format("%s. A request that was under way may or may not have taken effect.",
                               reason.len ? reason.data : "the gateway has gone"));
}

static void issue_permit(struct handover *handover)
{
    const struct cli_facts *facts = &handover->owner.cli->runs.facts;
    gateway_permit_issue(
        handover->permit,
        (struct gateway_run){facts->version, facts->ca_file, .call = handover->owner.group->id,
                             .is_proxy = true, handover->owner.group->rehearses,
                             handover->owner.group->follows_plan, handover->alarm});
}

static void on_lookup(void *arg, const struct lookup_result *result)
{
    struct handover *handover = arg;
    handover->lookup = NULL;
    if (result->succeeded)
        issue_permit(handover);
    else
        fail(handover,
             text_format("the gateway needs the AWS CLI with the server's plugin: %.2000s",
                         result->errors));
}

static void ask_for_permit(struct handover *handover)
{
    struct cli *cli = handover->owner.cli;
    const char *obstacle = seal_obstacle(gateway_process_options(cli->runs.gateway)->basis);
    if (obstacle) {
        fail(handover,
             text_format("programs other than `aws` are always sealed, but %s", obstacle));
        return;
    }
    handover->permit =
        gateway_permit_new(cli->runs.gateway, actor_launcher(handover->owner.actor)->only_reads,
                           (struct gateway_listener){on_report, on_question, handover});
    if (!handover->permit) {
        fail(handover, text_errno("cannot make a socket"));
        return;
    }
    int control = gateway_permit_control(handover->permit);
    fd_set_nonblocking(control);
    handover->turned_away = clock_watch(cli->runs.base, control, on_turned_away, handover);
    if (cli_knows_its_facts(cli))
        issue_permit(handover);
    else
        handover->lookup =
            lookup_start(cli, NULL, WORDS("version"), LOOKUP_MS, on_lookup, handover);
}

void handover_add(struct handover *handover, json_t *message, int connection)
{
    if (!handover->permit && !handover->has_failed)
        ask_for_permit(handover);
    int ends[2] = {-1, -1};
    bool has_room = handover->permit && handover->count < MAX_WAITING && os_socket_pair(ends);
    struct waiting *waiting = mem_alloc(sizeof *waiting);
    *waiting = (struct waiting){.handover = handover, connection, ends[0], ends[1]};
    TAILQ_INSERT_TAIL(&handover->queue, waiting, link);
    handover->count++;
    if (control_tell(waiting->ours, message, -1) && has_room)
        send_what_fits(handover);
    else
        waiting_free(waiting);
}

void handover_catch_up(struct handover *handover)
{
    gateway_permit_catch_up(handover->permit);
}

void handover_free(struct handover *handover)
{
    close_all(handover);
    free(handover);
}
