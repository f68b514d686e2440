/* The questions of one call. They are put to the person one at a time, in the order of their
 * arrival, while the requests that they are about wait in the gateway. */
#pragma once

#include <event2/event.h>

#include "base/json.h"

struct consent;

/* The way to the person. A zeroed struct has none. */
struct consent_asker {
    /* `choices` maps the answers "no", "once" and perhaps "same" to their labels. Returns false if
     * there is no way to ask. Otherwise consent_answer() is to be called, later. */
    bool (*ask)(void *arg, struct consent *consent, const char *text, json_t *choices);
    /* The question is no longer open, and must not be answered. */
    void (*withdraw)(void *arg);
    void *arg;
    /* If set, it is called when no answer has come in time, after `withdraw`. */
    void (*on_silence)(void *arg);
};

/* `waiting` is called with true when a question is put to the person, and with false when it is
 * answered or withdrawn. The call stops its deadline in between. */
struct consent *consent_new(struct event_base *base, struct consent_asker asker,
                            void (*waiting)(void *arg, bool is_waiting), void *arg);
/* `facts` are as for question.h, and stay the caller's. Takes over `socket`, on which the answer
 * goes to the gateway. If the gateway closes it, the question is dropped. */
void consent_add(struct consent *consent, json_t *facts, int socket);
/* For the question that the asker has: one of its choices, or a word from the table in consent.c
 * for why none was made. The asker may be asked the next question before this returns. */
void consent_answer(struct consent *consent, const char *answer);
/* The asker has gone, and is not used again. Every question gets a no. */
void consent_abandon(struct consent *consent);
/* Does nothing for NULL. */
void consent_free(struct consent *consent);
