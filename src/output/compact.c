#include "output/compact.h"

#include <string.h>

#include "base/json_scan.h"
#include "base/text.h"

static void add_without_space(struct buf *out, struct json_slice value)
{
    bool is_in_string = false;
    for (const char *at = value.start; at < value.end; at++) {
        if (is_in_string && *at == '\\')
            buf_add_char(out, *at++);
        else if (*at == '"')
            is_in_string = !is_in_string;
        if (is_in_string || !strchr(" \t\r\n", *at))
            buf_add_char(out, *at);
    }
}

char *compact_json_in(const char *text)
{
    struct buf out = {0};
    for (const char *end = text + strlen(text); text < end;) {
        struct json_slice value;
        if ((text_starts(text, "{\n") || text_starts(text, "[\n")) &&
            json_scan_value((struct json_slice){text, end}, &value)) {
            add_without_space(&out, value);
            text = value.end;
        }
        size_t rest_of_line = strcspn(text, "\n");
        rest_of_line += text[rest_of_line] != '\0';
        buf_add(&out, text, rest_of_line);
        text += rest_of_line;
    }
    return buf_take(&out);
}
