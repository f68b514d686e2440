/* What follows from each event: a request, its view, an answer from any side, silence, a command
 * that gives up, and the end of the call. After each, advance_queue() goes through the requests
 * that wait. For each, the first of these that applies decides:
 *
 *   1. There has been a no, which is anything but an answer that was offered. It is refused.
 *      Otherwise it passes if it completes an upload that had a yes.
 *   2. It is rehearsed. It becomes a step of the plan, once its view is there.
 *   3. The call follows a plan to which the person has not yet said yes. It waits for that.
 *   4. The plan has it, or an earlier answer covers it. It passes, unless there is a warning.
 *   5. No rule asks about it. It passes, unless there is a warning or the call follows a plan.
 *   6. It waits for its turn, then for its view, and then for the person's answer. */
#include "approval/consent.h"

#include <sys/queue.h>

#include "approval/choices.h"
#include "approval/view.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "gateway/control.h"

enum { SILENCE_MS = 600000, MAX_VIEW = 64 * MIB };

/* Each way of not saying yes, with its word and its decision in the audit log. */
static const struct no {
    const char *answer, *decision, *reason;
} noes[] = {
    {"no", "declined", "the user said no"},
    {"client_declined", "declined",
     "the client declined the question, for the user or without showing it (with "
     "AWS_MCP_ASK=console they can answer in `aws-mcp approve` instead)"},
    {"dismissed", "declined", "the question was dismissed"},
    {"empty_form", "refused", "the client accepted the form with no answer in it"},
    {"client_error", "refused", "the client answered the question with an error"},
    {"silence", "refused", "no answer came in ten minutes"},
    {"cannot_ask", "refused",
     "there is no way to ask: no terminal, no client with MCP's elicitation, and no socket for "
     "`aws-mcp approve`"},
    {"withdrawn", "refused", "the call has ended"},
};

struct question {
    TAILQ_ENTRY(question) link;
    struct consent *consent;
    json_t *facts;
    int socket;
    struct event *watch; /* fires when the view comes, or the gateway closes the socket */
    bool awaits_view;    /* the gateway reads no answer until it has sent that */
    struct buf incoming;
    json_t *view;
};

struct consent {
    struct consent_options options;
    TAILQ_HEAD(, question) questions;
    struct question *current; /* whose turn it is; or NULL */
    json_t *choices;          /* of the open question, which is about that or the plan; or NULL */
    struct posted_question *posted;
    struct event *silence;
    bool is_plan_approved;
    json_t *grants;      /* its keys are as from choices_grant() */
    json_t *standing_no; /* the answer that all further questions get, or NULL */
    json_t *warning;     /* for the next question, or NULL */
};

static void drop(struct question *question)
{
    struct consent *consent = question->consent;
    consent->current = consent->current == question ? NULL : consent->current;
    TAILQ_REMOVE(&consent->questions, question, link);
    clock_release(&question->watch);
    control_hang_up(&question->socket);
    json_decref(question->facts);
    json_decref(question->view);
    buf_free(&question->incoming);
    free(question);
}

/* Answers the gateway, and frees the question. Takes over `answer`. */
static void settle(struct question *question, json_t *answer)
{
    control_tell(question->socket, answer, -1);
    drop(question);
}

static json_t *yes(const char *decision, const char *answer)
{
    return json_pack("{sb ss* ss*}", "yes", true, "decision", decision, "answer", answer);
}

static json_t *refusal(const struct question *question, const char *why)
{
    return json_pack("{so}", "reason",
                     json_sprintf("%s %s %s", json_text_or_empty(question->facts, "service"),
                                  json_text_or_empty(question->facts, "operation"), why));
}

static struct plan *plan_to_follow(const struct consent *consent)
{
    struct plan *plan = consent->options.plan;
    return plan && !plan->is_draft ? plan : NULL;
}

static bool waits_for_plan(const struct consent *consent)
{
    const struct plan *plan = plan_to_follow(consent);
    return plan && json_array_size(plan->steps) && !consent->is_plan_approved;
}

/* Its reason names the first question, so that every later refusal of the call has the same. */
static void note_no(struct consent *consent, const char *answer)
{
    const struct no *no = noes + COUNT_OF(noes) - 1;
    while (no > noes && !text_equal(no->answer, answer))
        no--;
    const json_t *facts = consent->current ? consent->current->facts : NULL;
    AUTO_FREE char *subject =
        waits_for_plan(consent)
            ? text_copy("the plan needs the user's yes")
            : text_format("%s %s needs the user's yes, %s", json_text_or_empty(facts, "service"),
                          json_text_or_empty(facts, "operation"),
                          json_is_true(json_object_get(facts, "needs_yes"))
                              ? "by AWS_MCP_CONFIRM"
                              : "since the sandbox has refused a file");
    const char *sequel = consent->options.is_exec
                             ? "no more changes are sent until the user has typed a line"
                             : "this call sends no more changes";
    AUTO_FREE char *reason =
        facts ? text_format("%s, and %s. So %s. Do not try another way; ask what they want.",
                            subject, no->reason, sequel)
              : text_format("%s.", no->reason);
    if (!consent->standing_no)
        consent->standing_no = json_pack("{ss ss ss}", "reason", reason, "decision", no->decision,
                                         "answer", no->answer);
}

/* Takes the open question away from all who show it. */
static void close_question(struct consent *consent, bool tells_asker)
{
    const struct consent_options *options = &consent->options;
    if (!consent->choices)
        return;
    json_decref(consent->choices);
    consent->choices = NULL;
    control_socket_withdraw(&consent->posted);
    if (tells_asker && options->asker.withdraw)
        options->asker.withdraw(options->asker.arg);
    event_del(consent->silence);
    options->waiting(options->arg, false);
}

static void on_answer_from_outside(void *consent, const char *answer);

/* Takes over `view` and `choices`. */
static void open_question(struct consent *consent, json_t *view, json_t *choices)
{
    const struct consent_options *options = &consent->options;
    const struct consent_asker *asker = &options->asker;
    AUTO_JSON *question = view;
    view_group_items(question);
    AUTO_FREE char *text = view_text(question);
    json_object_del(question, "step");
    json_object_update_new(question, json_pack("{ss sO}", "text", text, "choices", choices));
    consent->choices = choices;
    consent->posted =
        control_socket_post(options->control, question, on_answer_from_outside, consent);
    clock_arm(consent->silence, SILENCE_MS);
    options->waiting(options->arg, true);
    if ((asker->ask && asker->ask(asker->arg, consent, text, choices)) ||
        (asker->may_wait && consent->posted))
        return;
    close_question(consent, true);
    note_no(consent, "cannot_ask");
}

static void want_view(struct question *question, bool may_read)
{
    question->awaits_view = true;
    control_tell(question->socket, json_pack("{sb sb}", "wants_view", true, "may_read", may_read),
                 -1);
}

/* Each of these returns the gateway's answer, or NULL if the request has to wait. */

static json_t *rehearse(struct consent *consent, struct question *question)
{
    struct plan *plan = consent->options.plan;
    const json_t *facts = question->facts;
    bool is_read = text_equal(json_text_at(facts, "access"), "read");
    if (!json_object_get(facts, "kind")) {
        plan_note_read(plan, facts);
        return yes(NULL, NULL);
    }
    if (!question->view && !plan_has_part(plan, facts)) {
        want_view(question, plan_wants_reads(plan, facts));
        return NULL;
    }
    if (!plan_add_step(plan, facts, question->view))
        return refusal(question,
                       "does not fit: a plan has at most 10,000 steps and 16 MiB. Split the work.");
    return yes(is_read ? NULL : "rehearsed", NULL);
}

static json_t *take_turn(struct consent *consent, struct question *question)
{
    if (consent->choices || (consent->current && consent->current != question))
        return NULL;
    consent->current = question;
    if (waits_for_plan(consent)) {
        json_t *view = plan_view(consent->options.plan);
        json_object_set(view, "command", json_object_get(question->facts, "command"));
        open_question(consent, view, choices_for(NULL, false));
    } else if (question->view) {
        json_array_insert(json_object_get(question->view, "warnings"), 0, consent->warning);
        open_question(consent, json_incref(question->view),
                      choices_for(question->facts, consent->options.is_exec));
    } else {
        want_view(question, true);
    }
    return json_incref(consent->standing_no);
}

static void grant(struct consent *consent, const json_t *facts, const char *answer,
                  const char *word)
{
    AUTO_FREE char *key = choices_grant(facts, answer);
    if (key)
        json_object_set_new(consent->grants, key, json_string(word));
}

static json_t *decide(struct consent *consent, struct question *question)
{
    const json_t *facts = question->facts;
    struct plan *plan = plan_to_follow(consent);
    if (consent->standing_no)
        return json_incref(consent->standing_no);
    if (json_object_get(facts, "preface"))
        plan_set_preface(consent->options.plan, json_object_get(facts, "preface"));
    if (json_object_get(facts, "has_yes") && consent->warning)
        return json_pack("{sb}", "wants_facts", true);
    if (json_object_get(facts, "has_yes") || json_object_get(facts, "preface"))
        return yes(NULL, NULL);
    if (json_is_true(json_object_get(facts, "is_rehearsed")))
        return rehearse(consent, question);
    if (waits_for_plan(consent) || consent->warning)
        return take_turn(consent, question);
    if (plan && plan_lets_pass(plan, facts)) {
        grant(consent, facts, "once", "plan");
        return yes("confirmed", "plan");
    }
    bool needs_yes = json_is_true(json_object_get(facts, "needs_yes"));
    for (const char *const *answer = WORDS("once", needs_yes ? "same" : NULL, "rest"); *answer;
         answer++) {
        AUTO_FREE char *key = choices_cover(facts, *answer);
        if (json_text_at(consent->grants, key))
            return yes("confirmed", json_text_at(consent->grants, key));
    }
    if (needs_yes)
        return take_turn(consent, question);
    return plan ? refusal(question, "is not in the plan, or not that often, so it was not sent. "
                                    "Rehearse again what is left to do.")
                : yes(NULL, NULL);
}

static void advance_queue(struct consent *consent)
{
    for (struct question *question = TAILQ_FIRST(&consent->questions), *next; question;
         question = next) {
        next = TAILQ_NEXT(question, link);
        bool is_open = consent->choices && question == consent->current;
        json_t *answer = question->awaits_view || is_open ? NULL : decide(consent, question);
        if (answer)
            settle(question, answer);
    }
}

static void take_answer(struct consent *consent, const char *answer, bool is_from_asker)
{
    struct question *question = consent->current;
    bool is_yes = json_object_get(consent->choices, answer) && !text_equal(answer, "no");
    AUTO_FREE char *word = text_copy(answer);
    close_question(consent, !is_from_asker);
    if (!is_yes) {
        note_no(consent, word);
    } else if (waits_for_plan(consent)) {
        consent->is_plan_approved = true;
        consent->current = NULL;
    } else {
        if (consent->warning == json_array_get(json_object_get(question->view, "warnings"), 0))
            consent_set_warning(consent, NULL);
        grant(consent, question->facts, "once", word);
        grant(consent, question->facts, word, word);
        settle(question, yes("confirmed", word));
    }
    advance_queue(consent);
}

void consent_answer(struct consent *consent, const char *answer)
{
    take_answer(consent, answer, true);
}

static void on_answer_from_outside(void *consent, const char *answer)
{
    take_answer(consent, answer, false);
}

static void on_silence(int fd, short what, void *arg)
{
    struct consent *consent = arg;
    const struct consent_asker *asker = &consent->options.asker;
    close_question(consent, true);
    note_no(consent, "silence");
    if (asker->on_silence)
        asker->on_silence(asker->arg);
    advance_queue(consent);
}

/* False if the gateway has given the request up, or has sent anything but a view. */
static bool receive_view(struct question *question)
{
    struct buf *incoming = &question->incoming;
    ssize_t got = fd_read_some(question->socket, incoming);
    if (got <= 0 || !question->awaits_view || incoming->len > MAX_VIEW)
        return got < 0 && fd_would_block();
    if (incoming->data[incoming->len - 1] != '\n')
        return true;
    question->view = json_loadb(incoming->data, incoming->len, 0, NULL);
    question->awaits_view = false;
    buf_free(incoming);
    view_add_facts(question->view, question->facts);
    return json_is_object(question->view);
}

static void on_readable(int fd, short what, void *arg)
{
    struct question *question = arg;
    struct consent *consent = question->consent;
    if (!receive_view(question)) {
        if (question == consent->current)
            close_question(consent, true);
        drop(question);
    }
    advance_queue(consent);
}

void consent_add(struct consent *consent, json_t *facts, int socket)
{
    struct question *question = mem_alloc(sizeof *question);
    *question = (struct question){
        .consent = consent,
        .facts = json_incref(facts),
        .socket = socket,
        .watch = clock_watch(consent->options.base, socket, on_readable, question),
    };
    TAILQ_INSERT_TAIL(&consent->questions, question, link);
    advance_queue(consent);
}

struct consent *consent_new(const struct consent_options *options)
{
    struct consent *consent = mem_alloc(sizeof *consent);
    *consent = (struct consent){*options, .grants = json_object()};
    consent->silence = clock_timer(options->base, on_silence, consent);
    TAILQ_INIT(&consent->questions);
    return consent;
}

void consent_set_warning(struct consent *consent, char *warning)
{
    json_decref(consent->warning);
    consent->warning = warning ? json_text(warning) : NULL;
    free(warning);
}

void consent_ask_again(struct consent *consent)
{
    if (!consent->standing_no)
        return;
    json_decref(consent->standing_no);
    consent->standing_no = NULL;
    json_object_clear(consent->grants);
}

void consent_abandon(struct consent *consent)
{
    close_question(consent, true);
    consent->options.asker = (struct consent_asker){0};
    note_no(consent, "withdrawn");
    advance_queue(consent);
}

void consent_free(struct consent *consent)
{
    if (!consent)
        return;
    consent_abandon(consent);
    for (struct question *question = TAILQ_FIRST(&consent->questions), *next; question;
         question = next) {
        next = TAILQ_NEXT(question, link);
        drop(question);
    }
    clock_release(&consent->silence);
    json_decref(consent->grants);
    json_decref(consent->warning);
    json_decref(consent->standing_no);
    free(consent);
}
