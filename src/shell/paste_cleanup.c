#include "shell/paste_cleanup.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"

#define FENCE "```"
#define BLANKS " \t\r\n"

char *paste_cleanup_unwrap(const char *text)
{
    if (text_starts(text, UTF8_BOM))
        text += strlen(UTF8_BOM);
    AUTO_FREE char *trimmed = text_trimmed(text);
    char *body = strchr(trimmed, '\n');
    if (body && text_starts(trimmed, FENCE) && text_ends(body, FENCE)) {
        body[strlen(body) - strlen(FENCE)] = '\0';
        text = body + 1;
    }
    const char *first = text + strspn(text, BLANKS);
    return text_copy(text_starts(first, "$ ") ? first + 2 : text);
}

char *paste_cleanup_script(const char *text)
{
    char *script = paste_cleanup_unwrap(text);
    for (const char *at = script; (at = strchr(at, '\n')); at++)
        if (at == script || at[-1] != '\r')
            return script;
    char *out = script;
    for (const char *at = script; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            *out++ = *at;
    *out = '\0';
    return script;
}

static bool starts_with_one_of(const char *at, const char *const *characters)
{
    while (*characters && !text_starts(at, *characters))
        characters++;
    return *characters != NULL;
}

const char *paste_cleanup_look_alike(const char *at, char previous)
{
    if ((unsigned char)*at < 0x80)
        return NULL;
    if (starts_with_one_of(at, WORDS("\u00A0", "\u202F", "\u200B", UTF8_BOM)))
        return "a no-break or zero-width space; use a plain space";
    /* Inside a word, as in John’s.txt, they are ordinary text. */
    if ((!previous || strchr("=,[{:", previous)) &&
        starts_with_one_of(at, WORDS("\u2018", "\u2019", "\u201C", "\u201D", "\u201E")))
        return "a typographic quote; use ' or \"";
    if ((!previous || previous == '-') &&
        starts_with_one_of(at, WORDS("\u2010", "\u2011", "\u2013", "\u2014", "\u2212")))
        return "a typographic dash; use - or --";
    return NULL;
}
