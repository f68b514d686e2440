/* How well the name of one command fits a query, beyond having its words. */
#pragma once

#include "search/index_reader.h"
#include "search/query.h"

/* Each is 0 or 1 unless it says otherwise. */
enum name_trait {
    TRAIT_TYPED_IN_FULL,   /* the query spells out a name of several words */
    TRAIT_NOUNS_ASKED,     /* the share of its nouns that the query has */
    TRAIT_NOUNS_UNASKED,   /* how many it has not */
    TRAIT_HEAD_IS_OBJECT,  /* the query acts on its main noun: the "policy" of put-bucket-policy */
    TRAIT_HEAD_IS_CONTEXT, /* the query has that noun only after a preposition */
    TRAIT_NUMBER_AGREES,   /* both are plural, or neither is */
    TRAIT_PAIRS_TYPED,     /* how many neighbouring nouns are neighbours in the query too */
    TRAIT_LISTS_MANY,      /* the query asks to see a plural, and the command returns one */
    TRAIT_NUMBER_DIFFERS,  /* it returns many and the query asks for one, or the reverse */
    TRAIT_WRITES_FOR_READ, /* it changes something, and the query asks a question */
    TRAIT_WRITES_FOR_UNSAID, /* likewise, and the query has no verb */
    TRAIT_READS_FOR_WRITE,
    TRAIT_CREATES_UNASKED,
    TRAIT_REMOVES_UNASKED,
    TRAIT_WAITS_UNASKED,
    TRAIT_COUNT
};

struct name_match {
    double traits[TRAIT_COUNT];
};

struct name_match name_match_measure(const struct query *query,
                                     const struct indexed_command *command);
