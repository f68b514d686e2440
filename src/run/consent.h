/* The questions of one call. They are put to the person one at a time, in the order of their
 * arrival, while the requests that they are about wait in the gateway. */
#pragma once

#include <event2/event.h>

#include "base/json.h"

enum consent_answer {
    CONSENT_NO_WAY,    /* it turned out that nobody can be asked */
    CONSENT_DISMISSED, /* no, and no more questions from this call */
    CONSENT_NO,
    CONSENT_YES,
    CONSENT_YES_TO_ALL, /* of this kind, for the rest of the call */
};

struct consent;

/* The way to the person. A zeroed struct has none. */
struct consent_asker {
    /* `choice` labels the yes for the rest of the call, and may be NULL. Returns false if there is
     * no way to ask. Otherwise consent_answer() is to be called, later. */
    bool (*ask)(void *arg, struct consent *consent, const char *text, const char *choice);
    /* The question is no longer open, and must not be answered. */
    void (*withdraw)(void *arg);
    void *arg;
};

/* `waiting` is called with true when a question is put to the person, and with false when it is
 * answered or withdrawn. The call stops its deadline in between. */
struct consent *consent_new(struct event_base *base, struct consent_asker asker,
                            void (*waiting)(void *arg, bool is_waiting), void *arg);
/* `facts` are as for question.h, and stay the caller's. Takes over `socket`, on which the answer
 * goes to the gateway. If the gateway closes it, the question is dropped. */
void consent_add(struct consent *consent, json_t *facts, int socket);
/* For the question that the asker has. It may be asked the next one before this returns. */
void consent_answer(struct consent *consent, enum consent_answer answer);
/* The asker has gone, and is not used again. Every question gets a no. */
void consent_abandon(struct consent *consent);
/* Does nothing for NULL. */
void consent_free(struct consent *consent);
