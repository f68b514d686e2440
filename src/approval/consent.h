/* The questions of one call. They are put to the person one at a time, in the order of their
 * arrival, while the requests that they are about wait in the gateway.
 *
 * For each request the gateway sends a socket and these facts:
 *
 *   service, operation, region, account, access     as in the audit log
 *   profile, host, command
 *   is_rehearsed   it is to become a step of the plan, and not to be sent
 *   needs_yes   false if no rule asks about it
 *   has_yes     an earlier answer covers it, unless there has been a no since. It comes alone,
 *               and the answer may be that the server "wants_facts" for a new question
 *   kind        as in view.h; missing for a read, of which only a rehearsal hears
 *   scope       the buckets, tables and the like that it acts in; missing if only `once` fits
 *   part_of     the same for the parts of one copy
 *   plan_key    in a call with a plan: the same for the same request in the rehearsal
 *   empty       in a rehearsal: the parameters that may come from a reply that was made up
 *
 * An undo sends only a "preface", as in plan.h, when its rehearsal is over.
 *
 * The answer on the socket has "yes" or a "reason", and a "decision" and an "answer" for the log.
 * Before it answers, the server may say that it "wants_view", and whether the gateway "may_read"
 * from AWS to build the view. */
#pragma once

#include "approval/control_socket.h"
#include "approval/plan.h"

struct consent;

/* The way to the person at the client or the terminal. A zeroed struct has none. */
struct consent_asker {
    /* `choices` are as from choices_for(). Returns false if it cannot ask. Otherwise
     * consent_answer() is to be called, later. */
    bool (*ask)(void *arg, struct consent *consent, const char *text, json_t *choices);
    /* The question is no longer open, and must not be answered. It follows every `ask` whose
     * question the asker has not answered itself. */
    void (*withdraw)(void *arg);
    void *arg;
    /* If set, it is called when no answer has come in time, after `withdraw`. */
    void (*on_silence)(void *arg);
    bool may_wait; /* if it cannot ask, the question stays open on the control socket */
};

/* All of it must outlive the consent. */
struct consent_options {
    struct event_base *base;
    struct consent_asker asker;
    struct control_socket *control; /* it shows each question too */
    struct plan *plan;              /* the one that the call makes or follows; or NULL */
    /* Called with true when a question is put to the person, and with false when it is answered or
     * withdrawn. The call stops its deadline in between. */
    void (*waiting)(void *arg, bool is_waiting);
    void *arg;
    bool is_exec; /* the call is all that a program does under `aws-mcp exec` */
};

struct consent *consent_new(const struct consent_options *options);
/* The `facts` stay the caller's. Takes over `socket`. If the gateway closes it, the question is
 * dropped. */
void consent_add(struct consent *consent, json_t *facts, int socket);
/* For the open question: one of its choices, or a word from the table in consent.c for why none was
 * made. The asker may be asked the next question before this returns. */
void consent_answer(struct consent *consent, const char *answer);
/* Has the next change ask, whatever the rules and earlier answers say, with this warning. Takes it
 * over. It stands until a question that shows it gets a yes. */
void consent_set_warning(struct consent *consent, char *warning);
/* The person has given the program something new to do. After a no, changes ask again, and no
 * earlier answer covers them. */
void consent_ask_again(struct consent *consent);
/* Withdraws any open question from the asker, which is not used again. Every question gets a no. */
void consent_abandon(struct consent *consent);
/* Does nothing for NULL. */
void consent_free(struct consent *consent);
