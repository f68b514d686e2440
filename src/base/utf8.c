#include "base/utf8.h"

#include <stdint.h>
#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"

int utf8_measure(const char *bytes, size_t len)
{
    const unsigned char *at = (const unsigned char *)bytes;
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xC2 || at[0] > 0xF4)
        return 0;
    int size = at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : 4;
    /* The second byte's range rules out overlong forms, surrogates and anything past U+10FFFF. */
    unsigned low = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
    unsigned high = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;
    for (int i = 1; i < size; i++, low = 0x80, high = 0xBF) {
        if ((size_t)i == len)
            return -1;
        if (at[i] < low || at[i] > high)
            return 0;
    }
    return size;
}

bool utf8_is_continuation(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

size_t utf8_length_of(const char *text, size_t chars)
{
    size_t len = 0;
    while (text[len] && (utf8_is_continuation(text[len]) || chars--))
        len++;
    return len;
}

static bool starts_with_ascii_word(const char *text, const char *end)
{
    uint64_t word = UINT64_MAX;
    if ((size_t)(end - text) >= sizeof word)
        memcpy(&word, text, sizeof word);
    return !(word & 0x8080808080808080U);
}

bool utf8_is_valid(const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        int size = starts_with_ascii_word(text, end) ? (int)sizeof(uint64_t)
                                                     : utf8_measure(text, (size_t)(end - text));
        if (size <= 0)
            return false;
        text += size;
    }
    return true;
}

static bool is_invisible(unsigned code)
{
    static const unsigned ranges[][2] = {{0, 0x1F},        {0x7F, 0x9F},      {0x61C, 0x61C},
                                         {0x200B, 0x200F}, {0x2028, 0x202E},  {0x2060, 0x206F},
                                         {0xFEFF, 0xFEFF}, {0xE0000, 0xE007F}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

void utf8_add_visibly(struct buf *out, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        size_t plain = 0;
        while (text[plain] >= ' ' && text[plain] <= '~')
            plain++;
        buf_add(out, text, plain);
        text += plain;
        if (text == end)
            return;
        int size = utf8_measure(text, (size_t)(end - text));
        unsigned code = (unsigned char)*text & (size > 1 ? 0x7FU >> size : 0xFFU);
        for (int i = 1; i < size; i++)
            code = code << 6 | ((unsigned char)text[i] & 0x3FU);
        if (size <= 0 || is_invisible(code))
            buf_printf(out, code > 0xFF ? "\\u%04x" : "\\x%02x", code);
        else
            buf_add(out, text, (size_t)size);
        text += size > 0 ? size : 1;
    }
}

char *utf8_repair(const char *text)
{
    struct buf repaired = {0};
    for (const char *end = text + strlen(text); text < end;) {
        int size = utf8_measure(text, (size_t)(end - text));
        if (size > 0)
            buf_add(&repaired, text, (size_t)size);
        else
            buf_add_text(&repaired, UTF8_REPLACEMENT);
        text += size > 0 ? size : 1;
    }
    return buf_take(&repaired);
}

size_t utf8_floor(const char *text, size_t len)
{
    len = strnlen(text, len);
    while (len && utf8_is_continuation(text[len]))
        len--;
    return len;
}

char *utf8_abridge(const char *text, size_t max)
{
    size_t len = utf8_floor(text, max);
    AUTO_FREE char *cut = text_format("%.*s%s", (int)len, text, text[len] ? "..." : "");
    return utf8_repair(cut);
}
