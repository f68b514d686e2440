#include "output/budget.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/utf8.h"

enum { GAP_MARK = 60, LONG_ESCAPE = 6, FIRST_LEAD_BYTE = 0xC0 };

/* What a tokenizer cuts into the smallest pieces: ids, other scripts than Latin, and symbols. */
static bool is_dense(unsigned char before, unsigned char c)
{
    if (isalnum(before) && isalnum(c))
        return !isdigit(before) != !isdigit(c) || (islower(before) && isupper(c));
    if (isspace(before) && isspace(c))
        return before != c;
    return c >= FIRST_LEAD_BYTE || (ispunct(before) && ispunct(c) && !strchr("\"{}[]:,/-=", c));
}

static size_t cost_at(const char *text, size_t at)
{
    unsigned char c = (unsigned char)text[at];
    size_t bytes = strchr("\"\\\b\f\n\r\t", c) ? 2 : c < ' ' ? LONG_ESCAPE : 1;
    return bytes + is_dense(at ? (unsigned char)text[at - 1] : 0, c);
}

size_t budget_cost(const char *text)
{
    size_t cost = 0;
    for (size_t at = 0; text[at]; at++)
        cost += cost_at(text, at);
    return cost;
}

size_t budget_fit(const char *text, size_t max)
{
    size_t len = 0;
    for (size_t cost = 0; text[len] && (cost += cost_at(text, len)) <= max;)
        len++;
    return utf8_floor(text, len);
}

size_t budget_cost_of_json(const json_t *value)
{
    AUTO_BUF text = {0};
    json_write(&text, value);
    return budget_cost(buf_text(&text));
}

char *budget_abridge(const char *text, size_t max)
{
    size_t all = budget_cost(text), half = (max - GAP_MARK) / 2;
    if (all <= max)
        return text_copy(text);
    size_t head = budget_fit(text, half), tail = budget_fit(text, all - half);
    return text_format("%.*s\n... (%zu bytes left out) ...\n%s", (int)head, text, tail - head,
                       text + tail);
}
