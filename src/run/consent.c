/* The questions wait in a queue, and the person has only the first, while `is_asking` is set. A
 * question leaves the queue when:
 *
 *   - the person answers it;
 *   - its kind is among those that the person has allowed for the rest of the call;
 *   - there is a standing no, after a dismissal, ten minutes' silence, a client that cannot ask, or
 *     the end of the call;
 *   - the gateway closes its socket, because the command has ended. */
#include "run/consent.h"

#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"
#include "run/question.h"

#define NO_WAY_TO_ASK                                                                              \
    "this client cannot ask: it lacks MCP's elicitation, or a terminal. The user can run the "     \
    "command in a terminal instead."

enum { SILENCE_MS = 600000 };

struct question {
    TAILQ_ENTRY(question) link;
    struct consent *consent;
    json_t *facts;
    char *kind; /* from question_kind() */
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
    const char *standing_no; /* the reason why all further questions get one, or NULL */
    bool was_asked;          /* whether that no is the person's */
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

/* Answers the gateway, and frees the question. A NULL reason is a yes. */
static void settle(struct question *question, const char *reason, bool was_asked)
{
    AUTO_JSON *answer =
        json_pack("{sb ss* sb}", "yes", !reason, "reason", reason, "was_asked", was_asked);
    AUTO_BUF line = {0};
    json_write_line(&line, answer);
    send(question->socket, line.data, line.len, MSG_DONTWAIT);
    drop(question);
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
    /* Operations that cannot be named have nothing in common, so no yes may cover them all. */
    AUTO_FREE char *choice =
        text_is_one_of(json_text_or_empty(question->facts, "operation"),
                       WORDS("unknown", "presign"))
            ? NULL
            : text_format("For the rest of this call, allow %s", question->kind);
    if (asker->ask && asker->ask(asker->arg, consent, text, choice))
        set_asking(consent, true);
    else
        consent->standing_no = NO_WAY_TO_ASK;
}

/* Settles all that needs nobody, and asks about the first of the rest. */
static void advance_queue(struct consent *consent)
{
    for (struct question *question = TAILQ_FIRST(&consent->questions), *next; question;
         question = next) {
        next = TAILQ_NEXT(question, link);
        bool is_allowed = strv_has(&consent->allowed_kinds, question->kind);
        if (!is_allowed && !consent->standing_no && !consent->is_asking)
            ask_person(consent, question);
        if (is_allowed || consent->standing_no)
            settle(question, consent->standing_no, consent->was_asked);
    }
}

static void withdraw(struct consent *consent)
{
    if (consent->is_asking && consent->asker.withdraw)
        consent->asker.withdraw(consent->asker.arg);
    set_asking(consent, false);
}

static void refuse_the_rest(struct consent *consent, const char *reason, bool was_asked)
{
    consent->standing_no = reason;
    consent->was_asked = was_asked;
    advance_queue(consent);
}

void consent_answer(struct consent *consent, enum consent_answer answer)
{
    struct question *question = TAILQ_FIRST(&consent->questions);
    const char *no = "the user said no. Do not try it in another way; ask what they want.";
    set_asking(consent, false);
    if (answer == CONSENT_NO_WAY) {
        refuse_the_rest(consent, NO_WAY_TO_ASK, false);
        return;
    }
    if (answer == CONSENT_DISMISSED) {
        refuse_the_rest(consent, "the user dismissed the question. Ask what they want.", true);
        return;
    }
    if (answer == CONSENT_YES_TO_ALL)
        strv_add(&consent->allowed_kinds, question->kind);
    settle(question, answer == CONSENT_NO ? no : NULL, true);
    advance_queue(consent);
}

static void on_silence(int fd, short what, void *consent)
{
    withdraw(consent);
    refuse_the_rest(consent, "no answer came in ten minutes.", true);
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
    refuse_the_rest(consent, "the call has ended.", false);
}

void consent_free(struct consent *consent)
{
    if (!consent)
        return;
    withdraw(consent);
    consent_abandon(consent);
    clock_release(&consent->silence);
    strv_free(&consent->allowed_kinds);
    free(consent);
}
