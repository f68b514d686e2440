#include "search/stem.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/buf.h"

/* A word that is being shortened from its end. */
struct word {
    const char *text;
    size_t len;
};

static bool ends_with(const struct word *word, const char *ending)
{
    size_t len = strlen(ending);
    return word->len >= len && memcmp(word->text + word->len - len, ending, len) == 0;
}

/* Does nothing unless at least `least` letters would remain. */
static bool drop_ending(struct word *word, const char *ending, size_t least)
{
    bool drops = word->len >= least + strlen(ending) && ends_with(word, ending);
    word->len -= drops ? strlen(ending) : 0;
    return drops;
}

static void drop_plural(struct word *word)
{
    if (!ends_with(word, "ss") && !ends_with(word, "tus") && !ends_with(word, "ias"))
        drop_ending(word, "s", ends_with(word, "ips") || ends_with(word, "ids") ? 2 : 3);
}

static void drop_tense(struct word *word)
{
    /* A setting is not what "set" means in a command's name. */
    if (ends_with(word, "setting") || ends_with(word, "eed"))
        return;
    if (!drop_ending(word, "ing", 3) && !drop_ending(word, "ed", 3))
        return;
    char last = word->text[word->len - 1];
    if (word->len > 3 && last == word->text[word->len - 2] && !strchr("sfz", last) &&
        !ends_with(word, "all") && !ends_with(word, "ull") && !ends_with(word, "ill") &&
        !ends_with(word, "oll"))
        word->len--; /* "stopped", "tagging" */
}

/* Joins a noun to its verb: "deployment", "encryption", "configuration". */
static void drop_derivation(struct word *word)
{
    drop_ending(word, "ness", 5);
    if (ends_with(word, "tion"))
        drop_ending(word, "ion", 5);
    else if (!drop_ending(word, "ment", 5))
        drop_ending(word, "e", 3);
    drop_ending(word, "at", 7);
    if (!drop_ending(word, "y", 4))
        drop_ending(word, "i", 4);
}

static void stem_last_word(struct buf *stems, size_t start)
{
    struct word word = {stems->data + start, stems->len - start};
    drop_plural(&word);
    drop_tense(&word);
    drop_derivation(&word);
    buf_truncate(stems, start + word.len);
    if (ends_with(&word, "y"))
        stems->data[stems->len - 1] = 'i'; /* "copy", like "copies" */
}

static bool is_word_character(char c)
{
    return isascii(c) && isalnum((unsigned char)c);
}

char *stem_text(const char *text)
{
    struct buf stems = {0};
    while (*text) {
        if (!is_word_character(*text)) {
            text++;
            continue;
        }
        buf_separate(&stems, " ");
        size_t start = stems.len;
        for (; is_word_character(*text); text++)
            buf_add_char(&stems, (char)tolower((unsigned char)*text));
        stem_last_word(&stems, start);
    }
    return buf_take(&stems);
}
