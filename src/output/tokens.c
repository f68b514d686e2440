/* A tokenizer knows whole words, so the letters that go on with a likely word cost next to nothing,
 * while ids, base64 and other scripts than Latin fall apart into small pieces.
 *
 * The prices are in hundredths of a token. They are fitted to @anthropic-ai/tokenizer, to which
 * tests/e2e/test_large_results.py holds them. */
#include "output/tokens.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum {
    TOKEN = 100,
    LONGEST_WORD = 12,

    NEARLY_FREE = 5,
    LIKELY_LETTER = 8,
    UNLIKELY_LETTER = 50,
    CAPITAL = 70,
    FIRST_LETTER = 90,
    LETTER_AFTER_DIGIT = 120,
    FIRST_DIGIT = 85,
    LATER_DIGIT = 38,
    PUNCTUATION = 72,
    SHORT_ESCAPE = 195,
    LONG_ESCAPE = 280,

    GREEK_OR_CYRILLIC = 100,
    KANA = 150,
    TWO_BYTES = 190,
    THREE_BYTES = 250,
    FOUR_BYTES = 300,
};

struct tally {
    size_t price;
    unsigned char previous;
    size_t word_length;
};

static bool is_in(int c, const char *set)
{
    return c && strchr(set, c);
}

static bool is_likely_pair(int first, int second)
{
    if (is_in(first, "jqz") || is_in(second, "jqz"))
        return false;
    return first == second || is_in(first, "aeioulnrs") || is_in(second, "aeiouyhlrst");
}

static size_t price_of_letter(struct tally *tally, unsigned char c)
{
    unsigned char previous = tally->previous;
    if (!isalpha(previous) || (isupper(c) && islower(previous))) {
        tally->word_length = 1;
        return isdigit(previous) ? LETTER_AFTER_DIGIT : FIRST_LETTER;
    }
    if (isupper(c))
        return CAPITAL;
    return ++tally->word_length <= LONGEST_WORD && is_likely_pair(tolower(previous), c)
               ? LIKELY_LETTER
               : UNLIKELY_LETTER;
}

static size_t price_of_ascii(struct tally *tally, unsigned char c)
{
    unsigned char previous = tally->previous;
    if (isalpha(c))
        return price_of_letter(tally, c);
    if (isdigit(c))
        return isdigit(previous) ? LATER_DIGIT : FIRST_DIGIT;
    if (c < ' ')
        return is_in(c, "\n\r\t") ? SHORT_ESCAPE : LONG_ESCAPE;
    bool joins_json = c == '"' ? is_in(previous, ":,{[") : previous == '"' && is_in(c, ":,");
    bool draws_a_rule = c == previous && is_in(c, "-=");
    return c == ' ' || joins_json || draws_a_rule ? NEARLY_FREE : PUNCTUATION;
}

/* The first byte of a character bears its whole price. */
static size_t price_at(struct tally *tally, const unsigned char *at)
{
    if (*at < 0x80)
        return price_of_ascii(tally, *at);
    if (*at < 0xC0)
        return 0;
    if (*at < 0xE0)
        return *at >= 0xCE && *at <= 0xD1 ? GREEK_OR_CYRILLIC : TWO_BYTES;
    if (*at < 0xF0)
        return *at == 0xE3 && at[1] <= 0x83 ? KANA : THREE_BYTES;
    return FOUR_BYTES;
}

/* Returns how many bytes it got through before the price passed `max` tokens. */
static size_t add_up(struct tally *tally, const char *text, size_t max)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t len = 0;
    for (; bytes[len]; tally->previous = bytes[len++]) {
        tally->price += price_at(tally, bytes + len);
        if (tally->price / TOKEN > max)
            break;
    }
    return len;
}

size_t tokens_estimate(const char *text)
{
    struct tally tally = {0};
    add_up(&tally, text, SIZE_MAX);
    return tally.price / TOKEN;
}

size_t tokens_that_fit(const char *text, size_t max)
{
    return add_up(&(struct tally){0}, text, max);
}

char *tokens_abridge(const char *text, size_t max)
{
    size_t all = tokens_estimate(text);
    if (all <= max)
        return text_copy(text);
    size_t head = tokens_that_fit(text, max / 2), tail = tokens_that_fit(text, all - max / 2);
    return text_format("%.*s\n... (%zu bytes left out) ...\n%s", (int)head, text, tail - head,
                       text + tail);
}
