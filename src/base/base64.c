#include "base/base64.h"

#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buf *out, const char *bytes, size_t len)
{
    for (size_t at = 0; at < len; at += 3) {
        unsigned bits = 0;
        for (size_t i = at; i < at + 3; i++)
            bits = bits << 8 | (i < len ? (unsigned char)bytes[i] : 0U);
        char digits[] = "====";
        for (size_t i = 0; i < 4 && at + i <= len; i++)
            digits[i] = alphabet[bits >> (18 - 6 * i) & 0x3F];
        buf_add(out, digits, 4);
    }
}

bool base64_decode(struct buf *out, const char *text, size_t len)
{
    if (len % 4)
        return false;
    for (int padding = 0; padding < 2 && len && text[len - 1] == '='; padding++)
        len--;
    unsigned bits = 0, bit_count = 0;
    for (size_t i = 0; i < len; i++) {
        const char *digit = memchr(alphabet, text[i], sizeof alphabet - 1);
        if (!digit)
            return false;
        bits = (bits << 6 | (unsigned)(digit - alphabet)) & 0xFFFF;
        bit_count += 6;
        if (bit_count >= 8)
            buf_add_char(out, (char)(bits >> (bit_count -= 8)));
    }
    return true;
}
