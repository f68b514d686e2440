#include "gateway/effect/sections.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "gateway/effect/masking.h"

enum { MAX_SHORT_LIST = 12, MAX_ITEM_IN_ONE_ROW = 200, MAX_NAME = 300 };

/* `parts` gets [name, value] for each, under a key that is the same for the same part of another
 * version of the value. */
struct flattening {
    json_t *parts;
    json_t *lists; /* may be NULL */
};

char *sections_quote(const char *name)
{
    if (text_is_word(name, "-_./:@+?") && strlen(name) <= MAX_NAME)
        return text_copy(name);
    AUTO_FREE char *abridged = utf8_abridge(name, MAX_NAME);
    AUTO_JSON *text = json_text(abridged);
    return mem_check(json_dumps(text, JSON_ENCODE_ANY));
}

void sections_add(json_t *sections, const char *title, const char *key, json_t *content)
{
    if (json_array_size(content))
        json_array_append_new(sections,
                              json_pack("{so sO}", "title", json_text(title), key, content));
    json_decref(content);
}

/* With its secrets, and its keys sorted. Allocated. */
static char *content_of(json_t *value)
{
    AUTO_JSON *real = masking_unwrap(value, MASKING_TO_COMPARE);
    return mem_check(json_dumps(real, JSON_ENCODE_ANY | JSON_COMPACT | JSON_SORT_KEYS));
}

static void add_part(const struct flattening *into, const char *key, const char *name,
                     json_t *value)
{
    /* Two items of a list may have one name. */
    AUTO_FREE char *unique = json_object_get(into->parts, key)
                                 ? text_format("%s\n%zu", key, json_object_size(into->parts))
                                 : text_copy(key);
    json_object_set_new(into->parts, unique, json_pack("[oO]", json_text(name), value));
}

/* An item whose place in its list does not matter is known by its content. */
static void add_whole_item(const struct flattening *into, const char *path, size_t index,
                           json_t *item)
{
    AUTO_FREE char *content = content_of(item);
    AUTO_FREE char *key = text_format("%s\n%s", path, content);
    AUTO_FREE char *name = text_format("%s[%zu]", path, index + 1);
    add_part(into, key, name, item);
}

static bool is_leaf(const json_t *value)
{
    return masking_is_wrapped(value) || !(json_object_size(value) + json_array_size(value));
}

static void flatten(const struct flattening *into, const char *path, json_t *value);

static void flatten_item(const struct flattening *into, const char *path, size_t index,
                         json_t *item)
{
    const char *const *key = WORDS("Key", "key", "Name", "name", "ParameterKey", "Id", "ID");
    while (*key && !json_text_at(item, *key))
        key++;
    AUTO_FREE char *content = *key ? NULL : content_of(item);
    if (content && strlen(content) <= MAX_ITEM_IN_ONE_ROW) {
        add_whole_item(into, path, index, item);
        return;
    }
    const char *own_name = *key ? json_text_at(item, *key) : NULL;
    AUTO_FREE char *label = own_name ? sections_quote(own_name) : text_format("%zu", index + 1);
    AUTO_FREE char *longer = text_format("%s[%s]", path, label);
    AUTO_JSON *rest = json_copy(item);
    if (own_name && json_object_size(item) > 1 && strlen(own_name) <= MAX_NAME)
        json_object_del(rest, *key);
    void *only = json_object_size(rest) == 1 ? json_object_iter(rest) : NULL;
    bool is_pair = only && text_matches_one_of(json_object_iter_key(only), WORDS("*[Vv]alue"));
    flatten(into, longer, is_pair ? json_object_iter_value(only) : rest);
}

/* A name, or an object of S3's; otherwise NULL. A new reference. */
static json_t *as_name(json_t *item)
{
    const char *key = json_text_at(item, "Key"), *version = json_text_at(item, "VersionId");
    if (!key || json_object_size(item) != 1U + (version != NULL))
        return json_is_string(item) ? json_incref(item) : NULL;
    return version ? json_sprintf("%s (version %s)", key, version) : json_string(key);
}

static void flatten_list(const struct flattening *into, const char *path, json_t *list)
{
    AUTO_JSON *names = json_array();
    bool has_only_leaves = true, is_long = json_array_size(list) > MAX_SHORT_LIST;
    size_t i;
    json_t *item;
    json_array_foreach (list, i, item) {
        has_only_leaves &= is_leaf(item);
        json_array_append_new(names, as_name(item));
    }
    if (is_long && into->lists && json_array_size(names) == json_array_size(list)) {
        AUTO_FREE char *title = text_format("%s, %zu in all", path, json_array_size(names));
        sections_add(into->lists, title, "items", json_incref(names));
    } else if (has_only_leaves && !is_long) {
        add_part(into, path, path, list);
    } else {
        json_array_foreach (list, i, item)
            (text_ends(path, "Statement") ? add_whole_item : flatten_item)(into, path, i, item);
    }
}

static void flatten(const struct flattening *into, const char *path, json_t *value)
{
    const char *key;
    json_t *inner;
    if (is_leaf(value)) {
        add_part(into, path, path, value);
    } else if (json_is_array(value)) {
        flatten_list(into, path, value);
    } else if (text_ends(path, ".Statement")) {
        add_whole_item(into, path, 0, value);
    } else {
        json_object_foreach (value, key, inner) {
            AUTO_FREE char *name = sections_quote(key);
            AUTO_FREE char *longer = text_format("%.2000s%s%s", path, *path ? "." : "", name);
            flatten(into, longer, inner);
        }
    }
}

static json_t *parts_of(const char *path, json_t *value, json_t *lists)
{
    struct flattening into = {json_object(), lists};
    if (value && (*path || json_object_size(value)))
        flatten(&into, path, value);
    return into.parts;
}

/* NULL for no part. */
static json_t *shown_value(const json_t *part)
{
    return part ? masking_unwrap(json_array_get(part, 1), MASKING_TO_SHOW) : NULL;
}

void sections_add_rows(json_t *rows, json_t *parameters, json_t *lists)
{
    AUTO_JSON *parts = parts_of("", parameters, lists);
    const char *key;
    json_t *part;
    json_object_foreach (parts, key, part)
        json_array_append_new(rows, json_pack("{sO so}", "name", json_array_get(part, 0), "value",
                                              shown_value(part)));
}

static void add_difference(json_t *rows, const json_t *before, const json_t *after)
{
    const char *mark = before && after ? "changed" : after ? "added" : "removed";
    json_array_append_new(
        rows, json_pack("{sO ss so* so*}", "name", json_array_get(after ? after : before, 0),
                        "mark", mark, "before", shown_value(before), "after", shown_value(after)));
}

/* AWS fills these in where a request has nothing. */
static bool is_default(const json_t *value)
{
    return json_is_false(value) || (json_is_integer(value) && !json_integer_value(value)) ||
           ((json_is_array(value) || json_is_object(value)) && is_leaf(value) &&
            !masking_is_wrapped(value));
}

void sections_add_differences(json_t *rows, const char *name, json_t *before, json_t *after,
                              bool is_whole)
{
    AUTO_JSON *old_parts = parts_of(name, before, NULL);
    AUTO_JSON *new_parts = parts_of(name, after, NULL);
    const char *key;
    json_t *part;
    json_object_foreach (old_parts, key, part)
        if (is_whole && !json_object_get(new_parts, key) && !is_default(json_array_get(part, 1)))
            add_difference(rows, part, NULL);
    json_object_foreach (new_parts, key, part) {
        const json_t *old = json_object_get(old_parts, key);
        AUTO_FREE char *was = old ? content_of(json_array_get(old, 1)) : NULL;
        AUTO_FREE char *will_be = content_of(json_array_get(part, 1));
        if (!text_equal(was, will_be))
            add_difference(rows, old, part);
    }
}
