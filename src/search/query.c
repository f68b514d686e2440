#include "search/query.h"

#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"
#include "search/query_words.h"
#include "search/service_names.h"
#include "search/stem.h"
#include "search/vocabulary.h"

enum { LONGEST_PHRASE = 4 };

struct parser {
    struct query *query;
    size_t at;        /* the next word */
    size_t action_at; /* the word where the main verb starts; past the end if there is none */
    bool has_object;
    bool empties; /* "remove all messages from a queue" acts on the queue too */
    enum concept_role thing_role;
    /* That of the word before `at`, if that was a thing of one word. */
    struct query_concept *previous;
};

static char *phrase_at(const struct strv *words, size_t first, size_t count)
{
    struct buf phrase = {0};
    for (size_t i = first; i < first + count && i < words->count; i++) {
        buf_separate(&phrase, " ");
        buf_add_text(&phrase, words->items[i]);
    }
    return buf_take(&phrase);
}

static const char *word_before(const struct strv *words, size_t at)
{
    return at ? strv_at(words, at - 1) : "";
}

static size_t longest_phrase_at(const struct strv *words, size_t at)
{
    return words->count - at < LONGEST_PHRASE ? words->count - at : LONGEST_PHRASE;
}

static void add_terms(struct query_concept *part, const char *list)
{
    AUTO_STRV terms = strv_split(list, ",");
    STRV_FOREACH (term, &terms) {
        AUTO_FREE char *stems = stem_text(term);
        strv_add_unique(&part->terms, stems);
    }
}

static struct query_concept *add_concept(struct query *query, enum concept_role role,
                                         const char *phrase, const char *synonyms)
{
    struct query_concept *part = &query->concepts[query->count++];
    *part = (struct query_concept){.role = role,
                                   .joined = service_name_join(phrase),
                                   .is_phrase = strchr(phrase, ' ') != NULL,
                                   .is_plural = vocabulary_is_plural(phrase)};
    add_terms(part, phrase);
    add_terms(part, synonyms);
    return part;
}

/* A name that is also an everyday word counts after "aws", or where a command line has it. */
static bool names_service(const struct query *query, size_t at, size_t count)
{
    const struct strv *words = &query->words;
    AUTO_FREE char *phrase = phrase_at(words, at, count);
    AUTO_FREE char *name = service_name_join(phrase);
    if (!query->service_names || !text_has_words(query->service_names, name))
        return false;
    return !service_name_is_ordinary(name) ||
           text_is_one_of(word_before(words, at), WORDS("aws", "amazon")) ||
           (!at && !text_equal(name, "batch") &&
            text_is_one_of(strv_at(words, count),
                           WORDS("list", "describe", "get", "create", "put", "delete", "start")));
}

/* How many words the longest known phrase at `at` has, or else 1. */
static size_t phrase_length(const struct query *query, size_t at)
{
    size_t count = longest_phrase_at(&query->words, at);
    for (; count > 1; count--) {
        AUTO_FREE char *phrase = phrase_at(&query->words, at, count);
        if (vocabulary_action(phrase) || vocabulary_thing(phrase) ||
            names_service(query, at, count))
            break;
    }
    return count;
}

/* The first verb. Words such as "backup" and "run" are things too: one of those is the verb only
 * if it opens the task, or if nothing better follows. */
static size_t find_action(const struct query *query)
{
    const struct strv *words = &query->words;
    size_t fallback = words->count;
    bool is_opening = true;
    for (size_t at = 0, count = 0; at < words->count; at += count) {
        count = phrase_length(query, at);
        AUTO_FREE char *phrase = phrase_at(words, at, count);
        const char *before = word_before(words, at);
        bool is_verb = vocabulary_action(phrase) && !names_service(query, at, count) &&
                       !text_is_one_of(before, WORDS("a", "an", "the", "my", "our", "of", "this"));
        if (is_verb && (is_opening || text_equal(before, "to") || !vocabulary_thing(phrase)))
            return at;
        if (is_verb && fallback == words->count && at + count < words->count &&
            names_service(query, 0, at))
            fallback = at;
        is_opening &= vocabulary_is_filler(phrase) || text_ends(phrase, "ly");
    }
    return fallback;
}

static bool is_past_tense(const char *word)
{
    return text_ends(word, "ed") ||
           text_is_one_of(word, WORDS("did", "made", "ran", "took", "put", "set", "shut", "gave",
                                      "broke", "wrote", "sent", "read"));
}

/* "Who deleted the bucket" is about the record of API calls, whatever was done and to what. */
static bool asks_who_acted(const struct strv *words)
{
    for (size_t at = 0; at < words->count; at++) {
        size_t next = at + 1;
        if (text_equal(words->items[at], "by") && text_equal(strv_at(words, next), "whom"))
            return true;
        if (text_equal(words->items[at], "which") &&
            text_is_one_of(strv_at(words, next), WORDS("user", "principal", "person")))
            next++;
        else if (!text_equal(words->items[at], "who"))
            continue;
        while (
            text_is_one_of(strv_at(words, next), WORDS("has", "had", "last", "just", "recently")))
            next++;
        if (is_past_tense(strv_at(words, next)))
            return true;
    }
    return false;
}

/* "Is versioning on" asks to see something, whatever verbs follow. */
static bool asks_yes_or_no(const struct strv *words)
{
    return text_is_one_of(strv_at(words, 0), WORDS("is", "are", "does", "did", "has", "was"));
}

static void add_action(struct parser *parser, const char *phrase)
{
    struct query *query = parser->query;
    const char *synonyms = vocabulary_action(phrase), *thing = vocabulary_thing(phrase);
    add_concept(query, ROLE_ACTION, phrase, synonyms);
    AUTO_FREE char *likeliest = text_slice(synonyms, strcspn(synonyms, ","));
    query->intent =
        vocabulary_verb_reads(*likeliest ? likeliest : phrase) ? INTENT_READ : INTENT_WRITE;
    parser->empties = text_equal(likeliest, "purge");
    /* "Tag an instance" is about tags. */
    if (thing && *thing)
        add_concept(query, ROLE_VERB_AS_THING, phrase, thing);
}

static struct query_concept *add_thing(struct parser *parser, const char *phrase)
{
    const char *synonyms = vocabulary_thing(phrase);
    enum concept_role role = synonyms && !*synonyms ? ROLE_QUALIFIER : parser->thing_role;
    struct query_concept *part = add_concept(parser->query, role, phrase, synonyms);
    /* What is "unencrypted" is found by asking about encryption, and not by a verb "unencrypt". */
    if (text_starts(phrase, "un") && text_ends(phrase, "ed") && !part->is_phrase && !synonyms) {
        strv_remove(&part->terms, 0);
        add_terms(part, phrase + strlen("un"));
        add_terms(part, vocabulary_thing(phrase + strlen("un")));
    }
    /* AWS writes "nodegroup" and "workgroup" as one word. */
    if (part->is_phrase) {
        add_terms(part, part->joined);
    } else if (parser->previous) {
        AUTO_FREE char *compound = text_format("%s%s", parser->previous->joined, phrase);
        add_terms(parser->previous, compound);
        add_terms(part, compound);
    }
    return part;
}

static bool is_preposition(const char *word)
{
    return text_is_one_of(word,
                          WORDS("to", "from", "in", "into", "on", "for", "of", "with", "by", "at",
                                "when", "that", "so", "using", "via", "after", "as", "under",
                                "within", "inside", "across", "whose", "which", "where", "if"));
}

static void take_phrase(struct parser *parser)
{
    struct query *query = parser->query;
    size_t count = phrase_length(query, parser->at);
    AUTO_FREE char *phrase = phrase_at(&query->words, parser->at, count);
    struct query_concept *thing = NULL;
    if (parser->at == parser->action_at) {
        add_action(parser, phrase);
    } else if (names_service(query, parser->at, count)) {
        add_thing(parser, phrase)->names_service = true;
        /* In "copy from s3 to a folder" it is the object; in "in s3, list..." it is not. */
        parser->has_object |= parser->at > parser->action_at;
    } else if (vocabulary_is_filler(phrase) || !phrase[strspn(phrase, "0123456789")]) {
        if (parser->has_object && !parser->empties && is_preposition(phrase))
            parser->thing_role = ROLE_CONTEXT;
    } else if (vocabulary_action(phrase) && !vocabulary_thing(phrase)) {
        add_concept(query, ROLE_LATER_ACTION, phrase, vocabulary_action(phrase));
    } else {
        thing = add_thing(parser, phrase);
        parser->has_object |= thing->role == ROLE_OBJECT;
    }
    parser->previous = count == 1 ? thing : NULL;
    parser->at += count;
}

void query_parse(struct query *query, const char *text)
{
    query_words_split(&query->words, text);
    if (asks_who_acted(&query->words)) {
        query->intent = INTENT_READ;
        add_concept(query, ROLE_ACTION, "lookup", "get,list,describe");
        add_concept(query, ROLE_OBJECT, "cloudtrail", NULL)->names_service = true;
        add_concept(query, ROLE_OBJECT, "events", NULL);
        return;
    }
    struct parser parser = {
        .query = query, .action_at = find_action(query), .thing_role = ROLE_OBJECT};
    bool is_question = asks_yes_or_no(&query->words);
    if (is_question)
        parser.action_at = query->words.count;
    /* A phrase may add two concepts, and the implied action one more. */
    while (parser.at < query->words.count && query->count + 3 <= QUERY_MAX_CONCEPTS)
        take_phrase(&parser);
    if (query->count && query->intent == INTENT_UNSAID)
        add_concept(query, ROLE_IMPLIED_ACTION, "describe", "list,get");
    if (is_question)
        query->intent = INTENT_READ;
}

const struct query_concept *query_main_object(const struct query *query)
{
    const struct query_concept *object = NULL;
    for (size_t i = 0; i < query->count; i++) {
        const struct query_concept *part = &query->concepts[i];
        if (part->role == ROLE_OBJECT && (!object || !part->names_service))
            object = part;
    }
    return object;
}

bool concept_is_action(const struct query_concept *part)
{
    return part->role == ROLE_ACTION || part->role == ROLE_IMPLIED_ACTION ||
           part->role == ROLE_LATER_ACTION;
}

void query_free(struct query *query)
{
    strv_free(&query->words);
    for (size_t i = 0; i < query->count; i++) {
        strv_free(&query->concepts[i].terms);
        free(query->concepts[i].joined);
    }
}
