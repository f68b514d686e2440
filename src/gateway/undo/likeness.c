#include "gateway/undo/likeness.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "model/decode.h"

/* AWS adds these to a policy that has none. */
#define USUAL_IN_DOCUMENTS "Version=2008-10-17"

struct item {
    char *text;
    json_t *value;
};

static int compare_items(const void *a, const void *b)
{
    return strcmp(((const struct item *)a)->text, ((const struct item *)b)->text);
}

json_t *likeness_sorted(json_t *list)
{
    size_t count = json_array_size(list);
    AUTO_FREE struct item *items = mem_alloc((count + 1) * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i].value = json_array_get(list, i);
        items[i].text = mem_check(json_dumps(items[i].value, JSON_SORT_KEYS | JSON_ENCODE_ANY));
    }
    qsort(items, count, sizeof *items, compare_items);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append(sorted, items[i].value);
        free(items[i].text);
    }
    return sorted;
}

struct way {
    const char *usual;
    bool is_in_document;
};

static json_t *plain(struct way way, json_t *value);

static json_t *plain_scalar(struct way way, json_t *value)
{
    if (json_is_number(value))
        return json_sprintf("%.17g", json_number_value(value));
    if (!json_is_string(value))
        return json_is_true(value)                          ? json_string("true")
               : json_is_false(value) && way.is_in_document ? json_string("false")
                                                            : NULL;
    const char *text = json_string_value(value);
    AUTO_JSON *document = !way.is_in_document && text[strspn(text, " \t\r\n")] == '{'
                              ? decode_document(text, strlen(text))
                              : NULL;
    if (document)
        return plain((struct way){USUAL_IN_DOCUMENTS, true}, document);
    /* A policy can name an account by its id alone. */
    if (way.is_in_document && text_matches_one_of(text, WORDS("arn:*:iam::????????????:root")))
        return json_stringn(text_after(text, "::"), strcspn(text_after(text, "::"), ":"));
    return *text ? json_incref(value) : NULL;
}

static bool is_usual(struct way way, const char *name, const json_t *value)
{
    AUTO_FREE char *pair =
        text_format("%s=%s", name, json_is_string(value) ? json_string_value(value) : "");
    return way.usual && (text_has_words(way.usual, name) || text_matches_list(pair, way.usual));
}

/* One form for all that means the same. NULL if it says nothing, or else a new reference. */
static json_t *plain(struct way way, json_t *value)
{
    if (!json_is_object(value) && !json_is_array(value))
        return plain_scalar(way, value);
    AUTO_JSON *items = json_array();
    AUTO_JSON *members = json_object();
    size_t i;
    const char *name;
    json_t *inner;
    json_array_foreach (value, i, inner)
        json_array_append_new(items, plain(way, inner));
    json_object_foreach (value, name, inner) {
        AUTO_JSON *its = plain(way, inner);
        if (!is_usual(way, name, its))
            json_object_set(members, name, its);
    }
    if (json_array_size(items) == 1)
        return json_incref(json_array_get(items, 0));
    if (json_array_size(items))
        return likeness_sorted(items);
    return json_object_size(members) ? json_incref(members) : NULL;
}

json_t *likeness_members(json_t *state, json_t *like)
{
    json_t *some = json_object(), *unused;
    const char *name;
    json_object_foreach (like, name, unused)
        json_object_set_new(some, name, json_pack("O?", json_object_get(state, name)));
    return some;
}

/* At least one member has to be there to compare. */
static bool agree_exactly(const char *members, const char *except, json_t *a, json_t *b)
{
    AUTO_STRV names = strv_split(members, " ");
    bool has_any = false;
    STRV_FOREACH (name, &names) {
        const json_t *one = json_object_get(a, name), *other = json_object_get(b, name);
        if (!one || !other || (except && text_has_words(except, name)))
            continue;
        if (!json_equal(one, other))
            return false;
        has_any = true;
    }
    return has_any;
}

static bool are_alike(const struct thing_kind *kind, const char *except, json_t *known, json_t *now)
{
    if (!json_is_object(known) || !json_is_object(now))
        return json_is_null(known) && json_is_null(now);
    if (kind->compares)
        return agree_exactly(kind->compares, except, known, now);
    AUTO_JSON *compared = kind->by_member ? likeness_members(now, known) : json_incref(now);
    AUTO_JSON *one = plain((struct way){kind->usual}, known);
    AUTO_JSON *other = plain((struct way){kind->usual}, compared);
    return one ? json_equal(one, other) : !other;
}

bool likeness_is_as_left(const struct thing_kind *kind, json_t *left, json_t *now)
{
    return are_alike(kind, NULL, left, now);
}

bool likeness_is_back(const struct thing_kind *kind, json_t *before, json_t *now)
{
    return are_alike(kind, kind->versions, before, now);
}

bool likeness_is_untouched(const struct thing_kind *kind, json_t *before, json_t *now)
{
    bool is_partial = kind->by_member && json_is_object(before) && json_is_object(now);
    AUTO_JSON *compared = is_partial ? likeness_members(now, before) : json_incref(now);
    return json_equal(before, compared);
}
