/* What a request would do, worked out from its decoded parameters, for the person who is asked.
 *
 *   kind.c       whether it deletes or changes a permission, and what the answer `same` covers
 *   rows.inc     what is known of an operation beyond its model
 *   present.c    reads the thing as it is now, by its row or by its operation's noun
 *   stacks.c, records.c   do that for CloudFormation and Route 53, where a request has many targets
 *   masking.c    hides secrets, with masking_text.c for those inside a text
 *   sections.c   lays out parameters, and what differs, as rows
 *   warnings.c   points out access that is given to all
 *   view.c       puts these together, with sentence.c
 *
 * Nothing here sends a request or has a key. */
#pragma once

#include "model/decode.h"

/* One of the first two is NULL. */
struct effect_reply {
    json_t *parameters; /* a new reference */
    char *error;        /* allocated: AWS's code, or a few words */
};

struct effect {
    struct model model;
    const char *operation;
    json_t *parameters;
    /* Sends a read of the same service, as the request's own identity. It refuses any other
     * operation. NULL if the present state is not to be read. */
    struct effect_reply (*read)(void *arg, const char *operation, json_t *parameters);
    void *arg;
};

#define EFFECT_CHANGE "change"
#define EFFECT_DELETE "delete" /* also what may delete, such as a stack or a remote command */
#define EFFECT_PERMISSION "permission"
#define EFFECT_SECRET "secret"
/* So begins what a view says of a loss. */
#define EFFECT_FINAL "This cannot be undone. "

/* One of these four, for an operation of the class `write`. */
const char *effect_kind(const struct effect *effect);
/* The names of the buckets, tables and the like that it acts in, as a new reference. NULL if there
 * are too many to show. */
json_t *effect_scope(const struct effect *effect);
/* The parameters as a plan matches them: without tokens that differ in each run, and without the
 * passwords and the like that a question hides. A new reference. */
json_t *effect_for_plan(const struct effect *effect);
/* The names of the first few parameters that look like what a script makes of an empty reply. */
struct strv effect_empty_parameters(const struct effect *effect);
/* A view as approval/view.h describes it, but for who acts and where. A new reference. */
json_t *effect_view(const struct effect *effect, const char *kind);
