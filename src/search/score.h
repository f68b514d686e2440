/* Weighs what is known about a command. A score is a sum, and means something only beside the
 * other scores for the same query. */
#pragma once

#include "search/evidence.h"
#include "search/name_match.h"

/* What finding each concept of a query is worth. */
struct concept_values {
    double of[QUERY_MAX_CONCEPTS];
};

struct concept_values score_concepts(const struct query *query, const struct evidence *evidence);
double score_evidence(const struct query *query, const struct concept_values *values,
                      const struct command_evidence *command);
double score_name(const struct name_match *match);
