/* A plan is the changes that a rehearsal would have sent. One yes lets each of them pass one time.
 * Facts are those of consent.h, and views those of view.h. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "base/json.h"

enum { PLAN_MAX_STEPS = 10000 };

/* Read-only to others than plan.c, plan_view.c and plans.c. */
struct plan {
    char *id; /* unguessable */
    int64_t made_ms;
    json_t *steps;      /* the views, in their order */
    size_t bytes;       /* of those, as JSON */
    json_t *passes;     /* for each plan_key, how many requests with it may still pass */
    json_t *counts;     /* of the steps, by what the answer `same` would cover */
    struct strv doubts; /* where the script went on from a reply that was made up */
    struct strv late_reads;
    /* An undo is rehearsed within its own call. Its plan is a draft, which no request has to
     * follow, until it gets a preface with the "aim" that starts its title, and "warnings". */
    bool is_draft;
    json_t *preface;
    TAILQ_ENTRY(plan) link;
};

struct plan *plan_new(bool is_draft);
/* Does nothing for NULL. */
void plan_free(struct plan *plan);

/* During the rehearsal. */
void plan_note_read(struct plan *plan, const json_t *facts);
/* Whether it is a part of a copy that the plan has. */
bool plan_has_part(const struct plan *plan, const json_t *facts);
/* Of many steps of one kind, only the first are worth the reads for a view. */
bool plan_wants_reads(const struct plan *plan, const json_t *facts);
/* False if the plan is full. */
bool plan_add_step(struct plan *plan, const json_t *facts, json_t *view);
void plan_set_preface(struct plan *plan, json_t *preface);
/* For the assistant, allocated: the steps in a few lines, and what cannot be relied on. */
char *plan_summary(const struct plan *plan);
char *plan_doubts(const struct plan *plan);

/* During the real run. */
/* The whole plan as one view, as a new reference. */
json_t *plan_view(const struct plan *plan);
/* Whether the request is in the plan, which then has it one time less. */
bool plan_lets_pass(struct plan *plan, const json_t *facts);
