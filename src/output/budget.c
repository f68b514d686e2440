#include "output/budget.h"

#include <string.h>

#include "base/text.h"
#include "base/utf8.h"

enum { GAP_MARK = 50, LONG_ESCAPE = 6 };

static size_t cost_of(char c)
{
    return strchr("\"\\\b\f\n\r\t", c) ? 2 : (unsigned char)c < ' ' ? LONG_ESCAPE : 1;
}

size_t budget_cost(const char *text)
{
    size_t cost = 0;
    while (*text)
        cost += cost_of(*text++);
    return cost;
}

size_t budget_fit(const char *text, size_t max)
{
    size_t len = 0;
    for (size_t cost = 0; text[len] && (cost += cost_of(text[len])) <= max;)
        len++;
    return utf8_floor(text, len);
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
