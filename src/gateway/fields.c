#include "gateway/fields.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "net/url.h"

static void add_form(struct fields_reader reader, const char *form)
{
    AUTO_STRV pairs = strv_split(form, "&");
    for (size_t i = 0; i < pairs.count; i++) {
        char *pair = pairs.items[i];
        for (char *plus = pair; (plus = strchr(plus, '+'));)
            *plus = ' ';
        const char *text = strchr(pair, '=') ? text_after(pair, "=") : "";
        AUTO_FREE char *name = url_decode(pair, strcspn(pair, "="));
        AUTO_FREE char *value = url_decode(text, strlen(text));
        reader.add(reader.arg, name, value);
    }
}

/* jansson has limited the depth. */
static void add_json(struct fields_reader reader, const char *name, json_t *value)
{
    const char *key;
    size_t index;
    json_t *inner;
    json_object_foreach (value, key, inner) {
        AUTO_FREE char *path = text_format("%.300s%s%s", name, *name ? "." : "", key);
        add_json(reader, path, inner);
    }
    json_array_foreach (value, index, inner) {
        AUTO_FREE char *path = text_format("%.300s.%zu", name, index + 1);
        add_json(reader, path, inner);
    }
    if (json_object_size(value) || json_array_size(value) || !*name)
        return;
    AUTO_BUF text = {0};
    if (!json_is_string(value))
        json_write(&text, value);
    reader.add(reader.arg, name, text.data ? text.data : json_string_value(value));
}

static void add_xml(struct fields_reader reader, const char *xml)
{
    for (const char *at = xml; (at = strchr(at, '<'));) {
        size_t tag = strcspn(++at, "<>"), text = at[tag] == '>' ? strcspn(at + tag + 1, "<") : 0;
        if (!text || strspn(at + tag + 1, " \t\r\n") == text)
            continue;
        AUTO_FREE char *name = text_slice(at, strcspn(at, " <>"));
        AUTO_FREE char *value = text_slice(at + tag + 1, text);
        reader.add(reader.arg, name, value);
    }
}

void fields_of_query(const struct http_head *head, struct fields_reader reader)
{
    add_form(reader, text_after(head->target, "?"));
}

bool fields_of_body(const struct http_head *head, const char *body, size_t len,
                    struct fields_reader reader)
{
    AUTO_FREE char *text = text_slice(body, len < MIB ? len : 0);
    if (!len || strlen(text) != len)
        return !len;
    AUTO_JSON *fields = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    const char *type = http_head_get(head, "Content-Type");
    /* AWS might read a raw semicolon, a comment or CDATA otherwise than this file does. */
    if (type && text_starts(type, "application/x-www-form-urlencoded") && !strchr(text, ';'))
        add_form(reader, text);
    else if (json_is_object(fields))
        add_json(reader, "", fields);
    else if (text[0] == '<' && !text_has_one_of(text, WORDS("<!", "<?")))
        add_xml(reader, text);
    else
        return false;
    return true;
}
