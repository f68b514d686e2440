#include "search/query_words.h"

#include <ctype.h>
#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "search/vocabulary.h"

enum { MAX_WORDS = 40, MAX_WORD = 40, SHORTEST_ID = 4, LONGEST_OPENING = 6 };
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* Other prefixes, such as "vpc", "sg" and "ami", are words in their own right. */
static const struct {
    const char *prefix, *kind;
} id_prefixes[] = {{"i-", "instance"}, {"vol-", "volume"}, {"snap-", "snapshot"}};

static char *lowered(const char *text, size_t len)
{
    char *word = text_slice(text, len);
    text_lower(word);
    return word;
}

/* The length of the first part of a word in CamelCase. */
static size_t first_part(const char *word)
{
    size_t capitals = strspn(word, UPPER);
    if (capitals > 1 && islower((unsigned char)word[capitals]))
        return capitals - 1;
    return capitals + strspn(word + capitals, LOWER DIGITS);
}

static void add_word(struct strv *words, const char *word, size_t len)
{
    /* Only after a verb is CamelCase an API's name, and not a product's such as "MySQL". */
    AUTO_FREE char *first = lowered(word, first_part(word));
    bool is_api_name = vocabulary_action(first) != NULL;
    for (size_t at = 0; at < len;) {
        size_t part = is_api_name ? first_part(word + at) : len;
        strv_adopt(words, lowered(word + at, part));
        at += part;
    }
}

/* Whether a token is a value that says nothing about the command: a path, or a region's code. */
static bool is_value(const char *token)
{
    size_t len = strlen(token);
    bool is_region = len > strlen("us-east") && token[2] == '-' && token[len - 2] == '-' &&
                     isdigit((unsigned char)token[len - 1]);
    return is_region || text_starts(token, "/") || text_starts(token, "./") ||
           text_starts(token, "~/") || text_starts(token, "file://");
}

/* Such as "t3.micro" or "db.r6g.2xlarge". */
static bool is_instance_type(const char *token)
{
    const char *size = strrchr(token, '.');
    return size && text_is_one_of(size + 1 + strspn(size + 1, DIGITS),
                                  WORDS("nano", "micro", "small", "medium", "large", "xlarge"));
}

static const char *kind_of_id(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(id_prefixes); i++)
        if (text_starts(text, id_prefixes[i].prefix) &&
            strspn(text + strlen(id_prefixes[i].prefix), DIGITS "abcdef") >= SHORTEST_ID)
            return id_prefixes[i].kind;
    return NULL;
}

/* How many words ask for a command without describing it: "how do", "which cli command". */
static size_t opening_length(const struct strv *words)
{
    const char *first = strv_at(words, 0);
    if (text_equal(first, "how") &&
        text_is_one_of(strv_at(words, 1), WORDS("do", "can", "to", "would", "should")))
        return 2;
    if (!text_is_one_of(first, WORDS("what", "which", "is", "cli", "aws", "command")))
        return 0;
    for (size_t i = 0; i < LONGEST_OPENING; i++) {
        const char *word = strv_at(words, i);
        if (text_is_one_of(word, WORDS("command", "way")))
            return i + 1;
        if (!vocabulary_is_filler(word))
            break;
    }
    return 0;
}

/* The plain form of a verb that ends in "ing" or "s", allocated. NULL if it is no known verb. */
static char *plain_verb(const char *word)
{
    static const struct {
        size_t dropped;
        const char *ending, *added;
    } forms[] = {{3, "ing", ""}, {3, "ing", "e"}, {4, "ing", ""},
                 {1, "s", ""},   {2, "es", ""},   {3, "ies", "y"}};
    size_t len = strlen(word);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (len <= forms[i].dropped || !text_ends(word, forms[i].ending))
            continue;
        char *verb = text_format("%.*s%s", (int)(len - forms[i].dropped), word, forms[i].added);
        if (vocabulary_action(verb))
            return verb;
        free(verb);
    }
    return NULL;
}

/* Headings and manuals say "deleting a bucket" and "deletes a bucket". But "running instances" and
 * "tags of a bucket" start with no verb, so doubtful words need an article after them. */
static void make_imperative(struct strv *words)
{
    const char *first = strv_at(words, 0);
    bool is_doubtful = vocabulary_thing(first) || text_ends(first, "s") ||
                       text_is_one_of(first, WORDS("scaling", "monitoring", "streaming"));
    if (is_doubtful && !text_is_one_of(strv_at(words, 1), WORDS("a", "an", "the", "all", "your")))
        return;
    char *verb = plain_verb(first);
    if (verb) {
        free(words->items[0]);
        words->items[0] = verb;
    }
}

/* Turns "shut the server down" into "shut down the server". */
static void join_particle(struct strv *words)
{
    for (size_t at = 1; at < words->count; at++) {
        char *word = words->items[at];
        /* Within a sentence, "on" is nearly always a preposition. */
        bool is_particle = text_is_one_of(word, WORDS("off", "up", "down", "back", "out")) ||
                           (text_equal(word, "on") && at + 1 == words->count);
        if (!is_particle)
            continue;
        AUTO_FREE char *verb = text_format("%s %s", words->items[0], word);
        if (vocabulary_action(verb)) {
            memmove(&words->items[2], &words->items[1], (at - 1) * sizeof *words->items);
            words->items[1] = word;
        }
        return;
    }
}

/* Turns "every five minutes" and "every night" into "scheduled". */
static void replace_interval(struct strv *words)
{
    const char *const *units = WORDS("minute", "minutes", "hour", "hours", "day", "days", "night",
                                     "morning", "week", "weekday", "month");
    for (size_t at = 0; at < words->count; at++) {
        size_t unit_at = text_is_one_of(strv_at(words, at + 1), units) ? at + 1 : at + 2;
        if (!text_equal(words->items[at], "every") ||
            !text_is_one_of(strv_at(words, unit_at), units))
            continue;
        for (; unit_at > at; unit_at--)
            strv_remove(words, unit_at);
        free(words->items[at]);
        words->items[at] = text_copy("scheduled");
    }
}

/* Adds the words of a run of characters without spaces. */
static void add_token(struct strv *words, const char *text)
{
    if (text_starts(text, "s3://")) {
        strv_add(words, "s3");
        return;
    }
    if (is_instance_type(text)) {
        strv_add_unique(words, "size");
        return;
    }
    if (is_value(text))
        return;
    while (*text && words->count < MAX_WORDS) {
        size_t len = strspn(text, LOWER UPPER DIGITS);
        const char *kind = kind_of_id(text);
        if (kind)
            strv_add(words, kind);
        else if (len && len < MAX_WORD)
            add_word(words, text, len);
        text += len ? len : 1;
    }
}

void query_words_split(struct strv *words, const char *text)
{
    while (*text && words->count < MAX_WORDS) {
        size_t len = strcspn(text, " \t\n");
        AUTO_FREE char *token = text_slice(text, len);
        add_token(words, token);
        text += len + strspn(text + len, " \t\n");
    }
    for (size_t count = opening_length(words); count && words->count > 1; count--)
        strv_remove(words, 0);
    make_imperative(words);
    join_particle(words);
    replace_interval(words);
}
