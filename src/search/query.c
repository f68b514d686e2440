#include "search/query.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"
#include "search/vocabulary.h"

enum { MAX_WORDS = 40, MAX_WORD = 40, LONGEST_PHRASE = 3 };
static const double FIRST_SYNONYM = 0.95, SYNONYM_STEP = 0.04, LAST_SYNONYM = 0.7;
static const double IMPLIED_ACTION = 0.6, LATER_ACTION = 0.8, QUALIFIER = 0.4;

static void split_words(struct strv *words, const char *text)
{
    while (*text && words->count < MAX_WORDS) {
        size_t len = 0;
        while (isalnum((unsigned char)text[len]))
            len++;
        if (len && len < MAX_WORD) {
            strv_adopt(words, text_slice(text, len));
            text_lower(words->items[words->count - 1]);
        }
        text += len ? len : 1;
    }
}

/* Takes `phrase` over. */
static struct concept *add_concept(struct query *query, char *phrase, const char *synonyms)
{
    struct concept *concept = &query->concepts[query->count++];
    concept->weight = 1;
    strv_adopt(&concept->terms, phrase);
    strv_add_split(&concept->terms, synonyms, ",");
    return concept;
}

static char *phrase_at(const struct strv *words, size_t first, size_t count)
{
    struct buf phrase = {0};
    for (size_t i = first; i < first + count; i++) {
        buf_separate(&phrase, " ");
        buf_add_text(&phrase, strv_at(words, i));
    }
    return buf_take(&phrase);
}

/* Takes the longest known phrase at `first`, or else one word. Returns how many words that was. */
static size_t take_concept(struct query *query, size_t first, bool *has_action)
{
    for (size_t count = LONGEST_PHRASE; count; count--) {
        AUTO_FREE char *phrase = phrase_at(&query->words, first, count);
        const char *thing = vocabulary_thing(phrase), *action = vocabulary_action(phrase);
        /* After the first action, "backup" and "run" are more likely things. */
        if (action && !(*has_action && thing)) {
            struct concept *concept = add_concept(query, text_copy(phrase), action);
            concept->is_action = !*has_action;
            concept->weight = *has_action ? LATER_ACTION : 1;
            while (*has_action && concept->terms.count > 1)
                strv_remove(&concept->terms, 1);
            *has_action = true;
            if (thing && query->count < QUERY_MAX_CONCEPTS - 1)
                add_concept(query, text_copy(phrase), thing);
            return count;
        }
        if (thing || (count == 1 && !vocabulary_is_filler(phrase))) {
            add_concept(query, text_copy(phrase), thing)->weight = thing && !*thing ? QUALIFIER : 1;
            return count;
        }
    }
    return 1;
}

void query_parse(struct query *query, const char *text)
{
    split_words(&query->words, text);
    bool has_action = false;
    for (size_t i = 0; i < query->words.count && query->count < QUERY_MAX_CONCEPTS - 1;)
        i += take_concept(query, i, &has_action);
    if (query->count && !has_action) {
        struct concept *reading = add_concept(query, text_copy("describe"), "list,get");
        reading->is_action = reading->is_implied = true;
        reading->weight = IMPLIED_ACTION;
    }
}

double concept_term_weight(const struct concept *concept, size_t index)
{
    double weight = FIRST_SYNONYM - SYNONYM_STEP * ((double)index - 1);
    return !index || concept->is_implied ? 1 : weight > LAST_SYNONYM ? weight : LAST_SYNONYM;
}

void query_free(struct query *query)
{
    strv_free(&query->words);
    for (size_t i = 0; i < query->count; i++)
        strv_free(&query->concepts[i].terms);
}
