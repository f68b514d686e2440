#include "base/json_scan.h"

#include <ctype.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"

enum { MAX_DEPTH = 128 };

/* Each skip_ function returns what follows, or NULL if the thing is not there. */

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'))
        at++;
    return at;
}

static const char *skip_char(const char *at, const char *end, char wanted)
{
    at = at ? skip_space(at, end) : NULL;
    return at && at < end && *at == wanted ? at + 1 : NULL;
}

static const char *skip_escape(const char *at, const char *end)
{
    if (at == end || *at != 'u')
        return at < end && *at && strchr("\"\\/bfnrt", *at) ? at + 1 : NULL;
    for (int digit = 0; digit < 4; digit++)
        if (++at == end || !isxdigit((unsigned char)*at))
            return NULL;
    return at + 1;
}

static const char *skip_string(const char *at, const char *end)
{
    at = skip_char(at, end, '"');
    while (at && at < end && *at != '"') {
        if ((unsigned char)*at < ' ')
            return NULL;
        at = *at == '\\' ? skip_escape(at + 1, end) : at + 1;
    }
    return at && at < end ? at + 1 : NULL;
}

static const char *skip_digits(const char *at, const char *end)
{
    const char *start = at;
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at > start ? at : NULL;
}

static const char *skip_number(const char *at, const char *end)
{
    at += *at == '-';
    at = at < end && *at == '0' ? at + 1 : skip_digits(at, end);
    if (at && at < end && *at == '.')
        at = skip_digits(at + 1, end);
    if (at && at < end && (*at == 'e' || *at == 'E'))
        at = skip_digits(at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-')), end);
    return at;
}

static const char *skip_value(const char *at, const char *end, int depth);

static const char *skip_container(const char *at, const char *end, int depth)
{
    char closer = *at++ == '{' ? '}' : ']';
    if (skip_char(at, end, closer))
        return skip_char(at, end, closer);
    for (const char *next = at; next; next = skip_char(at, end, ','))
        at = skip_value(closer == '}' ? skip_char(skip_string(next, end), end, ':') : next, end,
                        depth + 1);
    return skip_char(at, end, closer);
}

static const char *skip_value(const char *at, const char *end, int depth)
{
    if (!at || (at = skip_space(at, end)) == end || depth > MAX_DEPTH)
        return NULL;
    if (*at == '"')
        return skip_string(at, end);
    if (*at == '{' || *at == '[')
        return skip_container(at, end, depth);
    const char *word = *at == 't' ? "true" : *at == 'f' ? "false" : *at == 'n' ? "null" : NULL;
    if (!word)
        return skip_number(at, end);
    size_t len = strlen(word);
    return (size_t)(end - at) >= len && memcmp(at, word, len) == 0 ? at + len : NULL;
}

bool json_scan_value(struct json_slice text, struct json_slice *value)
{
    *value =
        (struct json_slice){skip_space(text.start, text.end), skip_value(text.start, text.end, 0)};
    return value->end != NULL;
}

bool json_scan_next(struct json_slice *rest, struct json_slice *key, struct json_slice *value)
{
    const char *end = rest->end, *at = skip_char(rest->start, end, key ? '{' : '[');
    at = at ? at : skip_char(rest->start, end, ',');
    if (at && key) {
        *key = (struct json_slice){skip_space(at, end), skip_string(at, end)};
        at = skip_char(key->end, end, ':');
    }
    if (!at || !json_scan_value((struct json_slice){at, end}, value))
        return false;
    rest->start = value->end;
    return true;
}

bool json_scan_members(struct json_slice object, const struct json_member *members)
{
    char separator = '{';
    for (struct json_slice key, value;
         skip_char(object.start, object.end, separator) && json_scan_next(&object, &key, &value);
         separator = ',')
        for (const struct json_member *member = members; member->key; member++)
            if (key.start[1] == member->key[0] && json_scan_is(key, member->key))
                *member->value = value;
    return separator == ',' && skip_char(object.start, object.end, '}');
}

bool json_scan_is(struct json_slice value, const char *text)
{
    size_t len = strlen(text);
    return value.start && (size_t)(value.end - value.start) == len + 2 && *value.start == '"' &&
           memcmp(value.start + 1, text, len) == 0;
}

char *json_scan_text(struct json_slice value)
{
    if (!value.start || *value.start != '"')
        return NULL;
    size_t len = (size_t)(value.end - value.start);
    AUTO_JSON *string =
        memchr(value.start, '\\', len) ? json_loadb(value.start, len, JSON_DECODE_ANY, NULL) : NULL;
    return string ? text_copy(json_string_value(string)) : text_slice(value.start + 1, len - 2);
}

long long json_scan_number(struct json_slice value)
{
    /* Inside an object or a list, something that is no digit always follows. */
    return value.start ? strtoll(value.start, NULL, 10) : 0;
}

void json_scan_copy(struct buf *out, struct json_slice value)
{
    if (value.start)
        buf_add(out, value.start, (size_t)(value.end - value.start));
    else
        buf_add_text(out, "null");
}
