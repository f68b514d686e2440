/* BM25 is not used: it favours the short texts of obscure services, and cannot treat a word and its
 * synonyms as one piece of evidence.
 *
 * The weights were fitted to tests/e2e/search_queries.tsv and to the titles of the CLI's examples,
 * to make the right commands likely under a softmax of the scores. So a difference of 1
 * between two scores stands for odds of about e to 1. */
#include "search/score.h"

#include <math.h>

/* How sure a find makes it that a command is about a concept, from 0 to 1. */
static const double typed_thing[FIELD_COUNT] = {
    [FIELD_VERB] = 0.58,     [FIELD_NOUNS] = 0.48,    [FIELD_SERVICE] = 0.91,
    [FIELD_KEYWORDS] = 0.88, [FIELD_EXAMPLES] = 0.26, [FIELD_SUMMARY] = 0.33,
    [FIELD_BODY] = 0.26,     [FIELD_INPUTS] = 0.24,   [FIELD_OUTPUTS] = 0.11,
};
static const double thing_synonym[FIELD_COUNT] = {
    [FIELD_VERB] = 0.7,      [FIELD_NOUNS] = 0.4,     [FIELD_SERVICE] = 0.62,
    [FIELD_KEYWORDS] = 0.52, [FIELD_EXAMPLES] = 0.17, [FIELD_SUMMARY] = 0.04,
};
static const double typed_action[FIELD_COUNT] = {
    [FIELD_VERB] = 0.87,     [FIELD_NOUNS] = 0.56,   [FIELD_KEYWORDS] = 0.91,
    [FIELD_EXAMPLES] = 0.27, [FIELD_SUMMARY] = 0.43,
};
static const double action_synonym[FIELD_COUNT] = {
    [FIELD_VERB] = 0.5,
    [FIELD_KEYWORDS] = 0.37,
    [FIELD_SUMMARY] = 0.21,
};
/* How quickly synonyms fade with their place in the vocabulary's list. */
static const double THING_FADING = 0.11;
static const double ACTION_FADING = 0.07;

/* What a concept is worth by its part in the query, before its rarity is counted. */
static const double role_values[ROLE_COUNT] = {
    [ROLE_ACTION] = 1.33,    [ROLE_IMPLIED_ACTION] = 0.45, [ROLE_LATER_ACTION] = 1.02,
    [ROLE_OBJECT] = 1,       [ROLE_VERB_AS_THING] = 0.76,  [ROLE_CONTEXT] = 1.04,
    [ROLE_QUALIFIER] = 0.62,
};
static const double MAIN_OBJECT_FACTOR = 1.28;
/* People say what matters first, and add details after it. */
static const double POSITION_FADING = 0.09;
static const double PHRASE_FACTOR = 1.12;
/* Below 1, since the rare words of a query are often its incidental ones. */
static const double RARITY_POWER = 0.55;
/* Each word of a long query says less than one of a short query. */
static const double LENGTH_POWER = 0.31;
static const double TEXT_WEIGHT = 8.32;

/* What a command gets whatever words were found in it. */
static const double PER_PROMINENCE = 0.03;
static const double command_priors[POPULARITY_COUNT] = {
    [POPULARITY_KNOWN] = 2.09,
    [POPULARITY_COMMON] = 2.42,
    [POPULARITY_EVERYDAY] = 2.5,
};
static const double service_priors[POPULARITY_COUNT] = {
    [POPULARITY_KNOWN] = 0.86,
    [POPULARITY_COMMON] = 2.25,
    [POPULARITY_EVERYDAY] = 2.26,
};
static const double naming_weights[NAMING_COUNT] = {
    [NAMING_ORDINARY_WORD] = 0.64,
    [NAMING_RELATIVE] = 0.69,
    [NAMING_IN_CONTEXT] = 1.55,
    [NAMING_DIRECT] = 2.51,
};
static const double trait_weights[TRAIT_COUNT] = {
    [TRAIT_TYPED_IN_FULL] = 1.24,    [TRAIT_NOUNS_ASKED] = 0.7,
    [TRAIT_NOUNS_UNASKED] = -0.96,   [TRAIT_HEAD_IS_OBJECT] = 0.18,
    [TRAIT_HEAD_IS_CONTEXT] = -1.2,  [TRAIT_NUMBER_DIFFERS] = -0.28,
    [TRAIT_CREATES_UNASKED] = -0.93, [TRAIT_NUMBER_AGREES] = 1.16,
    [TRAIT_PAIRS_TYPED] = 0.14,      [TRAIT_LISTS_MANY] = 0.49,
    [TRAIT_WRITES_FOR_READ] = -2.07, [TRAIT_WRITES_FOR_UNSAID] = -0.14,
    [TRAIT_READS_FOR_WRITE] = -1.61, [TRAIT_REMOVES_UNASKED] = -0.81,
    [TRAIT_WAITS_UNASKED] = -1.56,
};

struct concept_values score_concepts(const struct query *query, const struct evidence *evidence)
{
    /* Keeps a word that hardly any command has from outweighing the rest. */
    const double least_frequency = 0.0003;
    struct concept_values values = {0};
    const struct query_concept *object = query_main_object(query);
    double total = 0;
    for (size_t i = 0; i < query->count; i++) {
        const struct query_concept *part = &query->concepts[i];
        double rarity = log(2 + 1 / (evidence->frequencies[i] + least_frequency));
        values.of[i] = role_values[part->role] * pow(rarity, RARITY_POWER) *
                       (part->is_phrase ? PHRASE_FACTOR : 1) *
                       (part == object ? MAIN_OBJECT_FACTOR : 1) /
                       (1 + POSITION_FADING * (double)i);
        total += evidence->frequencies[i] > 0 ? values.of[i] : 0;
    }
    for (size_t i = 0; i < query->count; i++)
        values.of[i] *= TEXT_WEIGHT / pow(fmax(total, 1), LENGTH_POWER);
    return values;
}

/* Each field is a further chance of being right, so many finds approach 1 and never pass it. */
static double certainty_of(const struct query_concept *part, const unsigned char *terms)
{
    bool is_action = concept_is_action(part);
    const double *typed = is_action ? typed_action : typed_thing;
    const double *synonym = is_action ? action_synonym : thing_synonym;
    double fading = is_action ? ACTION_FADING : THING_FADING;
    double doubt = 1;
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (!terms[field])
            continue;
        if (terms[field] == 1 || part->role == ROLE_IMPLIED_ACTION)
            doubt *= 1 - typed[field];
        else
            doubt *= 1 - synonym[field] / (1 + fading * (terms[field] - 2));
    }
    return 1 - doubt;
}

double score_evidence(const struct query *query, const struct concept_values *values,
                      const struct command_evidence *command)
{
    double score = PER_PROMINENCE * command->prominence + command_priors[command->popularity] +
                   service_priors[command->service_popularity] + naming_weights[command->naming];
    for (size_t i = 0; i < query->count; i++)
        score += values->of[i] * certainty_of(&query->concepts[i], command->terms[i]);
    return score;
}

double score_name(const struct name_match *match)
{
    double score = 0;
    for (int trait = 0; trait < TRAIT_COUNT; trait++)
        score += trait_weights[trait] * match->traits[trait];
    return score;
}
