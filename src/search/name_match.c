#include "search/name_match.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "search/command_name.h"
#include "search/stem.h"
#include "search/vocabulary.h"

/* The concept that accounts for one of the `nouns`, or NULL. All are stems. */
static const struct query_concept *concept_for(const struct query *query, const char *nouns,
                                               const char *noun)
{
    for (size_t i = 0; i < query->count; i++) {
        const struct query_concept *part = &query->concepts[i];
        STRV_FOREACH (term, &part->terms) {
            if (text_has_words(term, noun) && text_has_words(nouns, term))
                return part;
            if (concept_is_action(part))
                break; /* its synonyms are only verbs */
        }
    }
    return NULL;
}

static bool asks_for_verb(const struct query *query, const char *verb)
{
    AUTO_FREE char *stem = stem_text(verb);
    for (size_t i = 0; i < query->count; i++)
        if (strv_has(&query->concepts[i].terms, stem))
            return true;
    return false;
}

static bool is_link(const char *word)
{
    return text_is_one_of(word, WORDS("by", "for", "to", "from", "with", "in", "and", "of", "on"));
}

/* Words of names that nobody would think of typing. */
static bool is_padding(const char *word)
{
    return is_link(word) ||
           text_is_one_of(word, WORDS("v2", "db", "admin", "configuration", "config", "details",
                                      "execution", "resource"));
}

/* The last noun before any preposition: the "subscriptions" of list-subscriptions-by-topic. */
static size_t head_of(const struct strv *nouns)
{
    size_t head = 0;
    for (size_t i = 0; i < nouns->count && !is_link(nouns->items[i]); i++)
        head = is_padding(nouns->items[i]) ? head : i;
    return head;
}

static void measure_head(struct name_match *match, const struct query *query, const char *head,
                         const struct query_concept *part)
{
    const struct query_concept *object = query_main_object(query);
    bool is_plural = vocabulary_is_plural(head);
    match->traits[TRAIT_HEAD_IS_CONTEXT] = part && part->role == ROLE_CONTEXT;
    match->traits[TRAIT_HEAD_IS_OBJECT] = part && part == object;
    match->traits[TRAIT_NUMBER_AGREES] = part && part->is_plural == is_plural;
    match->traits[TRAIT_NUMBER_DIFFERS] =
        query->intent != INTENT_WRITE && object && object->is_plural != is_plural;
    match->traits[TRAIT_LISTS_MANY] =
        query->intent != INTENT_WRITE && object && object->is_plural && is_plural;
}

static void measure_nouns(struct name_match *match, const struct query *query,
                          const struct strv *nouns)
{
    AUTO_FREE char *joined = strv_join(nouns, " ");
    AUTO_FREE char *all_stems = stem_text(joined);
    size_t head = head_of(nouns);
    double asked = 0, unasked = 0;
    const struct query_concept *previous = NULL;
    for (size_t i = 0; i < nouns->count; i++) {
        AUTO_FREE char *stem = stem_text(nouns->items[i]);
        const struct query_concept *part = concept_for(query, all_stems, stem);
        asked += part != NULL;
        unasked += !part && !is_padding(nouns->items[i]);
        match->traits[TRAIT_PAIRS_TYPED] +=
            part && previous && (part == previous || part == previous + 1);
        if (i == head)
            measure_head(match, query, nouns->items[i], part);
        previous = part;
    }
    match->traits[TRAIT_NOUNS_UNASKED] = unasked;
    match->traits[TRAIT_NOUNS_ASKED] = unasked > 0 ? asked / (asked + unasked) : 1;
}

static void measure_verb(struct name_match *match, const struct query *query, const char *verb,
                         const char *access)
{
    /* The CLI's own commands have no class, and some of them, such as `s3 cp`, do either. */
    bool writes = text_equal(access, "write") ||
                  (!*access && text_is_one_of(verb, WORDS("rm", "rb", "mb", "mv")));
    bool reads = vocabulary_verb_reads(verb);
    bool is_asked = asks_for_verb(query, verb);
    match->traits[TRAIT_CREATES_UNASKED] = !is_asked && text_equal(verb, "create");
    match->traits[TRAIT_WRITES_FOR_READ] = writes && query->intent == INTENT_READ;
    match->traits[TRAIT_WRITES_FOR_UNSAID] = writes && query->intent == INTENT_UNSAID;
    match->traits[TRAIT_READS_FOR_WRITE] = reads && !is_asked && query->intent == INTENT_WRITE;
    match->traits[TRAIT_WAITS_UNASKED] = !is_asked && text_equal(verb, "wait");
    match->traits[TRAIT_REMOVES_UNASKED] =
        !is_asked && text_is_one_of(verb, WORDS("delete", "remove", "rm", "rb", "terminate",
                                                "deregister", "detach", "disassociate", "disable",
                                                "revoke", "untag", "cancel", "stop"));
}

static bool is_typed_in_full(const struct query *query, const char *command)
{
    AUTO_STRV words = strv_split(command + strcspn(command, " "), " -");
    AUTO_FREE char *name = strv_join(&words, " ");
    AUTO_FREE char *typed = strv_join(&query->words, " ");
    if (words.count == 1)
        return text_has_words(typed, command);
    return text_has_words(typed, name);
}

struct name_match name_match_measure(const struct query *query,
                                     const struct indexed_command *command)
{
    struct name_match match = {0};
    AUTO_COMMAND_NAME name = command_name_parse(command->name);
    measure_nouns(&match, query, &name.nouns);
    measure_verb(&match, query, name.verb, command->access);
    match.traits[TRAIT_TYPED_IN_FULL] = is_typed_in_full(query, command->name);
    return match;
}
