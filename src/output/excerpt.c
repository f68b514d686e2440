#include "output/excerpt.h"

#include "base/text.h"
#include "output/cleaner.h"

enum { EXCERPT_HALF = 4000 };

void excerpt_add(void *arg, const char *bytes, size_t len)
{
    struct excerpt *excerpt = arg;
    size_t room = EXCERPT_HALF - excerpt->head.len, first = len < room ? len : room;
    buf_add(&excerpt->head, bytes, first);
    buf_add(&excerpt->tail, bytes + first, len - first);
    if (excerpt->tail.len > EXCERPT_HALF) {
        excerpt->skipped += excerpt->tail.len - EXCERPT_HALF;
        buf_consume(&excerpt->tail, excerpt->tail.len - EXCERPT_HALF);
    }
}

char *excerpt_text(const struct excerpt *excerpt)
{
    struct cleaner cleaner = {.max_chars = SIZE_MAX};
    cleaner_add(&cleaner, excerpt->head.data, excerpt->head.len);
    if (excerpt->skipped) {
        AUTO_BUF gap = {0};
        buf_printf(&gap, "\n... (%llu bytes left out) ...\n", (unsigned long long)excerpt->skipped);
        cleaner_add(&cleaner, gap.data, gap.len);
    }
    cleaner_add(&cleaner, excerpt->tail.data, excerpt->tail.len);
    cleaner_finish(&cleaner);
    char *text = text_trimmed(buf_text(&cleaner.text));
    buf_free(&cleaner.text);
    return text;
}

void excerpt_free(struct excerpt *excerpt)
{
    buf_free(&excerpt->head);
    buf_free(&excerpt->tail);
}
