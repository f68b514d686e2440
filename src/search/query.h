/* A search query as concepts: each is a word or phrase, with AWS's own words for it.
 *
 * "empty the orders queue in sqs" gives the action "empty" (also "purge"), the objects "orders"
 * and "queue", and the context "sqs", which names a service. */
#pragma once

#include <stdbool.h>

#include "base/strv.h"

enum { QUERY_MAX_CONCEPTS = 12 };

enum concept_role {
    ROLE_ACTION,         /* it should be the command's verb */
    ROLE_IMPLIED_ACTION, /* a query without a verb asks to see something */
    ROLE_LATER_ACTION,   /* a further verb */
    ROLE_OBJECT,         /* what the action is done to */
    ROLE_VERB_AS_THING,  /* the tags that "tag an instance" is about */
    ROLE_CONTEXT,        /* what comes after the object and a preposition */
    ROLE_QUALIFIER,      /* a word that seldom tells commands apart */
    ROLE_COUNT
};

enum query_intent { INTENT_UNSAID, INTENT_READ, INTENT_WRITE };

/* One part of the query. No variable is called `concept`, which clang-format takes for C++. */
struct query_concept {
    struct strv terms; /* stems: of what was typed, then of its synonyms, the likeliest first */
    enum concept_role role;
    char *joined;       /* what was typed, in the form of service_names.h */
    bool names_service; /* and not by a word that may have its everyday sense here */
    bool is_phrase, is_plural;
};

struct query {
    /* The caller may set this to the joined names of all services, with spaces round each. */
    const char *service_names;
    struct strv words; /* in lower case */
    struct query_concept concepts[QUERY_MAX_CONCEPTS];
    size_t count;
    enum query_intent intent;
};

/* Takes any text. `query` is zeroed, but for `service_names`. */
void query_parse(struct query *query, const char *text);
/* The last of the objects: the "groups" of "list security groups". NULL if there is none. */
const struct query_concept *query_main_object(const struct query *query);
bool concept_is_action(const struct query_concept *part);
void query_free(struct query *query);
