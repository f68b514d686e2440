/* A search query as concepts: each is a word or phrase, with AWS's own words for it. */
#pragma once

#include <stdbool.h>

#include "base/strv.h"

enum { QUERY_MAX_CONCEPTS = 16 };

struct concept {
    struct strv terms; /* what was typed, then the others; only letters, digits and spaces */
    double weight;
    bool is_action;  /* it should be the command's verb */
    bool is_implied; /* nothing of it was typed */
};

struct query {
    struct strv words;
    struct concept concepts[QUERY_MAX_CONCEPTS];
    size_t count;
};

/* Takes any text. `query` is zeroed. */
void query_parse(struct query *query, const char *text);
double concept_term_weight(const struct concept *concept, size_t index);
void query_free(struct query *query);
