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
void warnings_add(struct draft *draft);

/* Whether a member of this name says which thing is meant. */
bool sentence_is_identifier(const char *member);
/* The members that name the request's target. */
struct strv sentence_targets(const struct draft *draft);
/* The operation's words, as in "Delete DB instance". Both are allocated. */
char *sentence_action(const char *operation);
char *sentence_of(const struct draft *draft);
