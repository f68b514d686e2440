/* A view while view.c and its helpers fill it in. */
#pragma once

#include "gateway/effect/effect.h"
#include "gateway/effect/rows.h"

struct draft {
    const struct effect *effect;
    const struct row *row;
    json_t *masked;   /* the request's parameters */
    json_t *sections; /* so far */
    json_t *warnings;
    /* What the request acts on as it is now, masked: one thing or several. It is empty if they do
     * not exist, or were not read. */
    json_t *things;
    json_t *now;          /* the first thing and the second read's reply, for a row's tests */
    struct strv consumed; /* the parameters that served to find the things */
    char *title, *loss;   /* if a helper knows better than the row; allocated */
};

/* Sends a read, and returns its reply, masked, as a new reference. Takes over `inputs`. After a
 * failure it returns NULL, and has added a warning, unless `is_absent` is given and can be set. */
json_t *present_read(struct draft *draft, const char *operation, json_t *inputs, bool *is_absent);
/* Fills in `things`, `now` and `consumed`. */
void present_find(struct draft *draft);
/* Each of these adds its sections, if the request is one of its own, and returns whether it is. */
bool stacks_describe(struct draft *draft);
bool records_describe(struct draft *draft);
/* As `plain` in struct masking, for a request with a stack's parameters. A new reference. */
json_t *stacks_plain_parameters(const struct draft *draft);
void warnings_add(const struct draft *draft, const char *warning);
/* Adds one for each way in which the request gives access to all. */
void warnings_check_request(struct draft *draft);

/* Adds what differs, and returns true; or else what is there now. It may set `loss`. */
bool comparison_add(struct draft *draft, const char *kind);
/* Whether the things that the request names will be gone. */
bool comparison_takes_away(const struct draft *draft, const char *kind);
/* What tells a person which thing this is, as one small object. A new reference. */
json_t *comparison_brief_of(const struct draft *draft, json_t *thing);
/* The view's undo, is_final and consequence. A new reference. */
json_t *undoing_of(const struct draft *draft, const char *kind);

/* Whether a member of this name says which thing is meant. */
bool sentence_is_identifier(const char *member);
/* The members that name the request's target. */
struct strv sentence_targets(const struct draft *draft);
/* The operation's words, as in "Delete DB instance". Both are allocated. */
char *sentence_action(const char *operation);
char *sentence_of(const struct draft *draft);
