/* Tells what the person types at a question from what a program has had the terminal type. It only
 * works on the bytes and the times that it is given.
 *
 * A terminal answers requests in order. So the question waits until it has reported the cursor at a
 * row of random columns, which the program cannot have asked for, and then until it has been quiet
 * for a moment. A reply that still comes later starts with a control character, and that voids all
 * until the next quiet moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

/* Read-only to others. */
struct typed_answer {
    char *columns; /* those that the terminal has yet to report, or NULL if it has caught up */
    struct buf reported; /* the last few that it has */
    int number;          /* of the report that is coming in */
    int64_t began_ms, noise_ms;
    bool is_open;
    struct buf line;
};

enum typed_event {
    TYPED_NOTHING_YET,
    TYPED_LINE,      /* it is in `line` until the next call */
    TYPED_INTERRUPT, /* Ctrl-C */
    TYPED_END,       /* Ctrl-D */
};

/* Adds what to send to the terminal. Without `needs_proof` it is taken to have caught up. */
struct typed_answer typed_answer_begin(bool needs_proof, int64_t now_ms, struct buf *out);
/* Whether it is time to show the question. From then on lines are taken, also if the terminal has
 * not caught up: the caller must then take none of them for a yes. */
bool typed_answer_open(struct typed_answer *answer, int64_t now_ms);
/* The terminal is not quiet now, for another reason than its input. */
void typed_answer_put_off(struct typed_answer *answer, int64_t now_ms);
/* Adds what to echo. It drops whatever follows an event. */
enum typed_event typed_answer_add(struct typed_answer *answer, const char *bytes, size_t len,
                                  int64_t now_ms, struct buf *echo);
void typed_answer_clear(struct typed_answer *answer);
void typed_answer_free(struct typed_answer *answer);
