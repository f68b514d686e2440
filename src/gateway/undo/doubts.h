/* An undo at work, and the reasons beyond a thing's own state for which it leaves a step. A
 * function that returns `char *` gives NULL, or such a reason, allocated. */
#pragma once

#include "gateway/undo/state_reader.h"
#include "journal/journal.h"

struct undo {
    struct permit *permit;
    struct journal *journal;
    const char *call; /* its own */
    struct senders *senders;
    json_t *steps;
    struct strv makers;

    /* Of one pass through the steps. */
    json_t *back;       /* the ids and names of the things that are back, as keys */
    json_t *rehearsed;  /* by kind and the first member of its key, a step of each */
    json_t *expected;   /* by name, the states that rehearsed steps would have left */
    bool has_lost_data; /* something that the call may have moved is not back */
    bool is_cut_short;  /* it may get further if it is run again */
    char *refusal;      /* the person's no */
};

/* The first member of its key, such as its bucket. */
const char *doubts_container_of(json_t *step);
/* Whether a rehearsal cannot tell the thing's state, since an earlier step would have emptied it or
 * made what holds it. */
bool doubts_depends_on_rehearsed(const struct undo *undo, json_t *step, const json_t *now);
/* Call for a thing that reads as before, and not as its change has left it. Most of AWS's reads can
 * lag behind, or know a thing under another name, so that needs a cause that the journal has. */
bool doubts_is_surely_back(const struct undo *undo, json_t *step);
/* Removing or overwriting a copy must not complete the loss of its source. */
char *doubts_check_copy(struct undo *undo, struct state_reader *reader, json_t *step);
