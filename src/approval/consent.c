/* The questions wait in a queue, and the person has only the first, while `is_asking` is set. A
 * question leaves the queue when:
 *
 *   - the person answers "once", or has answered "same" to a question of its kind;
 *   - it needs no yes, and was passed on only in case there has been a no;
 *   - there has been a no, which is anything but those two answers, and holds for the whole call;
 *   - the gateway closes its socket, because the command has given up or ended. */
#include "approval/consent.h"

#include <sys/queue.h>

#include "approval/question.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "gateway/control.h"

enum { SILENCE_MS = 600000 };

/* Each way of not saying yes, with its word and its decision in the audit log. */
static const struct no {
    const char *answer, *decision, *reason;
} noes[] = {
    {"no", "declined", "the user said no"},
    {"client_declined", "declined",
     "the client declined the question, for the user or without showing it"},
    {"dismissed", "declined", "the question was dismissed"},
    {"empty_form", "refused", "the client accepted the form with no answer in it"},
    {"client_error", "refused", "the client answered the question with an error"},
    {"silence", "refused", "no answer came in ten minutes"},
    {"cannot_ask", "refused",
     "this client cannot ask: it lacks MCP's elicitation, or a terminal. The user can run the "
     "command in a terminal instead"},
    {"withdrawn", "refused", "the call has ended"},
};

struct question {
    TAILQ_ENTRY(question) link;
    struct consent *consent;
    json_t *facts;
    char *kind; /* from question_kind(); may be NULL */
    int socket;
    struct event *gone; /* fires when the gateway closes the socket */
};

struct consent {
    struct event_base *base;
    struct consent_asker asker;
    void (*waiting)(void *arg, bool is_waiting);
    void *arg;
    TAILQ_HEAD(, question) questions;
    bool is_asking; /* about the first */
    struct event *silence;
    struct strv allowed_kinds;
    json_t *standing_no; /* the answer that all further questions get, or NULL */
};

static void drop(struct question *question)
{
    TAILQ_REMOVE(&question->consent->questions, question, link);
    clock_release(&question->gone);
    fd_close(&question->socket);
    json_decref(question->facts);
    free(question->kind);
    free(question);
}

/* Answers the gateway, and frees the question. Takes over `answer`. */
static void settle(struct question *question, json_t *answer)
{
    control_tell(question->socket, answer, -1);
    drop(question);
}

static json_t *yes(const char *answer)
{
    return json_pack("{sb ss ss}", "yes", true, "decision", "confirmed", "answer", answer);
}

/* Its reason names the first question, so that every later refusal of the call has the same. */
static void note_no(struct consent *consent, const char *answer)
{
    const struct no *no = noes + COUNT_OF(noes) - 1;
    while (no > noes && !text_equal(no->answer, answer))
        no--;
    const struct question *first = TAILQ_FIRST(&consent->questions);
    AUTO_FREE char *reason =
        first ? text_format("%s %s needs the user's yes, by AWS_MCP_CONFIRM, and %s. So this call "
                            "sends no more changes. Do not try another way; ask what they want.",
                            json_text_or_empty(first->facts, "service"),
                            json_text_or_empty(first->facts, "operation"), no->reason)
              : text_format("%s.", no->reason);
    if (!consent->standing_no)
        consent->standing_no = json_pack("{ss ss ss}", "reason", reason, "decision", no->decision,
                                         "answer", no->answer);
}

static void set_asking(struct consent *consent, bool is_asking)
{
    if (consent->is_asking == is_asking)
        return;
    consent->is_asking = is_asking;
    if (is_asking)
        clock_arm(consent->silence, SILENCE_MS);
    else
        event_del(consent->silence);
    consent->waiting(consent->arg, is_asking);
}

static void ask_person(struct consent *consent, const struct question *question)
{
    const struct consent_asker *asker = &consent->asker;
    AUTO_FREE char *text = question_text(question->facts);
    AUTO_JSON *choices = question_choices(question->facts);
    if (asker->ask && asker->ask(asker->arg, consent, text, choices))
        set_asking(consent, true);
    else
        note_no(consent, "cannot_ask");
}

/* Settles all that needs nobody, and asks about the first of the rest. */
static void advance_queue(struct consent *consent)
{
    for (struct question *question = TAILQ_FIRST(&consent->questions), *next; question;
         question = next) {
        next = TAILQ_NEXT(question, link);
        bool needs_yes = json_is_true(json_object_get(question->facts, "needs_yes"));
        bool is_allowed = question->kind && strv_has(&consent->allowed_kinds, question->kind);
        if (needs_yes && !is_allowed && !consent->standing_no && !consent->is_asking)
            ask_person(consent, question);
        if (consent->standing_no)
            settle(question, json_incref(consent->standing_no));
        else if (!needs_yes || is_allowed)
            settle(question, needs_yes ? yes("same") : json_pack("{sb}", "yes", true));
    }
}

static void withdraw(struct consent *consent)
{
    if (consent->is_asking && consent->asker.withdraw)
        consent->asker.withdraw(consent->asker.arg);
    set_asking(consent, false);
}

void consent_answer(struct consent *consent, const char *answer)
{
    struct question *question = TAILQ_FIRST(&consent->questions);
    bool is_for_all = question->kind && text_equal(answer, "same");
    set_asking(consent, false);
    if (is_for_all)
        strv_add(&consent->allowed_kinds, question->kind);
    else if (text_equal(answer, "once"))
        settle(question, yes(answer));
    else
        note_no(consent, answer);
    advance_queue(consent);
}

static void on_silence(int fd, short what, void *arg)
{
    struct consent *consent = arg;
    withdraw(consent);
    note_no(consent, "silence");
    if (consent->asker.on_silence)
        consent->asker.on_silence(consent->asker.arg);
    advance_queue(consent);
}

static void on_gone(int fd, short what, void *arg)
{
    struct question *question = arg;
    struct consent *consent = question->consent;
    if (question == TAILQ_FIRST(&consent->questions))
        withdraw(consent);
    drop(question);
    advance_queue(consent);
}

void consent_add(struct consent *consent, json_t *facts, int socket)
{
    struct question *question = mem_alloc(sizeof *question);
    *question = (struct question){
        .consent = consent,
        .facts = json_incref(facts),
        .kind = question_kind(facts),
        .socket = socket,
        .gone = clock_watch(consent->base, socket, on_gone, question),
    };
    TAILQ_INSERT_TAIL(&consent->questions, question, link);
    advance_queue(consent);
}

struct consent *consent_new(struct event_base *base, struct consent_asker asker,
                            void (*waiting)(void *arg, bool is_waiting), void *arg)
{
    struct consent *consent = mem_alloc(sizeof *consent);
    *consent = (struct consent){base, asker, waiting, arg};
    consent->silence = clock_timer(base, on_silence, consent);
    TAILQ_INIT(&consent->questions);
    return consent;
}

void consent_abandon(struct consent *consent)
{
    consent->asker = (struct consent_asker){0};
    withdraw(consent);
    note_no(consent, "withdrawn");
    advance_queue(consent);
}

void consent_free(struct consent *consent)
{
    if (!consent)
        return;
    withdraw(consent);
    consent_abandon(consent);
    clock_release(&consent->silence);
    strv_free(&consent->allowed_kinds);
    json_decref(consent->standing_no);
    free(consent);
}
