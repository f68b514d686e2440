#include "output/compact.h"

#include <string.h>

#include "output/documents.h"

static void add_as_it_is(struct buf *out, const char *start, const char *end, size_t max)
{
    size_t len = (size_t)(end - start), room = max - out->len;
    buf_add(out, start, len < room ? len : room);
}

static void add_without_space(struct buf *out, struct json_slice value, size_t max)
{
    bool is_in_string = false, is_escaped = false;
    for (const char *at = value.start; at < value.end && out->len < max; at++) {
        if (*at == '"' && !is_escaped)
            is_in_string = !is_in_string;
        is_escaped = *at == '\\' && !is_escaped;
        if (is_in_string || !strchr(" \t\r\n", *at))
            buf_add_char(out, *at);
    }
}

char *compact_json_in(const char *text, size_t max)
{
    struct buf out = {0};
    struct documents documents = {{text, text + strlen(text)}};
    for (struct json_slice document; out.len < max && documents_next(&documents, &document);) {
        if (document.start[1] != '\n')
            continue;
        add_as_it_is(&out, text, document.start, max);
        add_without_space(&out, document, max);
        text = document.end;
    }
    add_as_it_is(&out, text, documents.rest.end, max);
    return buf_take(&out);
}
