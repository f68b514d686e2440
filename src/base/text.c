#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/mem.h"

char *text_copy(const char *text)
{
    return text ? mem_check(strdup(text)) : NULL;
}

char *text_slice(const char *text, size_t len)
{
    return mem_check(strndup(text, len));
}

char *text_trimmed(const char *text)
{
    struct buf trimmed = {0};
    buf_add_text(&trimmed, text + strspn(text, " \t\r\n\f\v"));
    buf_trim_end(&trimmed);
    return buf_take(&trimmed);
}

char *text_format(const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    return buf_take(&text);
}

char *text_errno(const char *format, ...)
{
    int error = errno;
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    buf_printf(&text, ": %s", strerror(error));
    return buf_take(&text);
}

char *text_random_id(void)
{
    unsigned long long bits[2];
    if (getentropy(bits, sizeof bits) < 0)
        abort();
    return text_format("%016llx%016llx", bits[0], bits[1]);
}

uint64_t text_hash(const char *text)
{
    uint64_t hash = 0xCBF29CE484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001B3;
    return hash;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_equals_secret(const char *sent, const char *secret)
{
    size_t sent_len = strlen(sent), secret_len = strlen(secret);
    volatile size_t difference = sent_len ^ secret_len;
    for (size_t i = 0; i < sent_len; i++)
        difference |= (unsigned char)(sent[i] ^ secret[i % secret_len]);
    return difference == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t len = strlen(text), suffix_len = strlen(suffix);
    return len >= suffix_len && strcmp(text + len - suffix_len, suffix) == 0;
}

const char *text_after(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    return found ? found + strlen(marker) : NULL;
}

bool text_is_one_of(const char *text, const char *const *words)
{
    while (*words && !text_equal(text, *words))
        words++;
    return *words != NULL;
}

bool text_has_one_of(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts != NULL;
}

bool text_has_words(const char *words, const char *part)
{
    size_t len = strlen(part);
    for (const char *at = words; len && (at = strstr(at, part)); at++)
        if ((at == words || at[-1] == ' ') && (!at[len] || at[len] == ' '))
            return true;
    return false;
}

bool text_matches_one_of(const char *text, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

bool text_matches_list(const char *text, const char *patterns)
{
    while (patterns && *(patterns += strspn(patterns, " "))) {
        AUTO_FREE char *pattern = text_slice(patterns, strcspn(patterns, " "));
        if (fnmatch(pattern, text, 0) == 0)
            return true;
        patterns += strlen(pattern);
    }
    return false;
}

bool text_is_word(const char *text, const char *others)
{
    const char *at = text;
    while (*at && (isalnum((unsigned char)*at) || strchr(others, *at)))
        at++;
    return at > text && !*at;
}

bool text_is_plain_name(const char *text)
{
    enum { MAX_NAME = 128 };
    return text && strlen(text) <= MAX_NAME && text_is_word(text, "-_.*,");
}

void text_lower(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

char *text_lowered(const char *text)
{
    char *copy = text_copy(text);
    text_lower(copy);
    return copy;
}

bool text_to_number(const char *text, long min, long max, long *number)
{
    char *end;
    errno = 0;
    *number = strtol(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno && *number >= min && *number <= max;
}
