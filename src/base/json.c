#include "base/json.h"

#include <string.h>

#include "base/mem.h"
#include "base/utf8.h"

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *valid = json_string(text);
    if (valid)
        return valid;
    AUTO_FREE char *repaired = utf8_repair(text);
    return mem_check(json_string(repaired));
}

json_t *json_texts(const struct strv *list)
{
    json_t *array = json_array();
    STRV_FOREACH (text, list)
        json_array_append_new(array, json_text(text));
    return array;
}

static const char *whole_text(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

const char *json_text_at(const json_t *object, const char *key)
{
    return whole_text(json_object_get(object, key));
}

const char *json_text_or_empty(const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return text ? text : "";
}

json_int_t json_integer_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

struct strv json_strings(const json_t *array, const char *key)
{
    struct strv list = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *element = json_array_get(array, i);
        const char *text = key ? json_text_at(element, key) : whole_text(element);
        if (text)
            strv_add(&list, text);
    }
    return list;
}

static int add_piece(const char *piece, size_t len, void *out)
{
    buf_add(out, piece, len);
    return 0;
}

void json_write(struct buf *out, const json_t *value)
{
    json_dump_callback(value, add_piece, out, JSON_COMPACT | JSON_ENCODE_ANY);
}

void json_write_line(struct buf *out, const json_t *value)
{
    json_write(out, value);
    buf_add_char(out, '\n');
}

bool json_has_any(json_t *value, const char *name, json_test *test, const void *arg)
{
    bool has = test(name, value, arg);
    size_t index;
    const char *key;
    json_t *inner;
    json_array_foreach (value, index, inner)
        has = has || json_has_any(inner, name, test, arg);
    json_object_foreach (value, key, inner)
        has = has || json_has_any(inner, key, test, arg);
    return has;
}
