/* What a request would do, worked out from its decoded parameters, for the person who is asked.
 *
 *   kind.c         whether it deletes or changes a permission, and what the answer `same` covers
 *   rows.inc       what is known of an operation beyond its model
 *   present.c      reads the thing as it is now, by its row or by its operation's noun
 *   stacks.c       does that for CloudFormation, and records.c for Route 53
 *   masking.c      hides secrets, with masking_text.c for those inside a text
 *   sections.c     lays out parameters, and what differs, as rows
 *   comparison.c   chooses what to show of the thing, and what to compare
 *   undoing.c      says whether it can be undone
 *   warnings.c     points out access that is given to all
 *   view.c         puts these together, with sentence.c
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
    bool gives_secret; /* its reply has one, as the gateway's table says */
    bool only_reveals; /* it changes nothing, or is not sent */
    /* "config" or "data", as AWS_MCP_UNDO says; NULL if nothing would be saved. */
    const char *saves;
};

#define EFFECT_CHANGE "change"
#define EFFECT_DELETE "delete"
#define EFFECT_MAY_DELETE "may-delete" /* as a remote command or a deployment may */
#define EFFECT_PERMISSION "permission"
#define EFFECT_SECRET "secret"

/* One of these five. Only this function and the next take a request that has no name or no
 * parameters. */
const char *effect_kind(const struct effect *effect);
/* Whether that is EFFECT_DELETE or EFFECT_MAY_DELETE. */
bool effect_may_delete(const struct effect *effect);
/* The names of the buckets, tables and the like that it acts in, as a new reference. NULL if there
 * are too many to show or if it gives a secret, and then no answer covers more than the request. */
json_t *effect_scope(const struct effect *effect);
/* The parameters as a plan matches them: without tokens that differ in each run, and, unless it
 * deletes, without the passwords and the like that a question hides. A new reference. */
json_t *effect_for_plan(const struct effect *effect);
/* The names of the first few parameters that look like what a script makes of an empty reply. */
struct strv effect_empty_parameters(const struct effect *effect);
/* A view as approval/view.h describes it, but for who acts and where. A new reference. */
json_t *effect_view(const struct effect *effect, const char *kind);
