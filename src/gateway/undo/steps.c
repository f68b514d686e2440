#include "gateway/undo/steps.h"

#include "base/mem.h"
#include "base/text.h"
#include "gateway/undo/kinds.h"
#include "gateway/undo/likeness.h"
#include "gateway/undo/quirks.h"

static bool are_partial(const struct thing_kind *kind, const json_t *one, const json_t *other)
{
    return kind->by_member && json_is_object(one) && json_is_object(other);
}

/* Whether the thing was found as the step had left it. */
static bool follows(json_t *step, json_t *thing)
{
    const struct thing_kind *kind = kinds_of(thing);
    json_t *left = json_object_get(step, "after"), *found = json_object_get(thing, "before");
    if (!kind || !found || json_object_get(step, "why_final") ||
        !json_object_get(step, "undone_by") != !json_object_get(thing, "undone_by"))
        return false;
    /* A move comes back from the state in between. */
    if (json_object_get(step, "copy_from") || json_object_get(thing, "copy_from") ||
        text_equal(json_text_at(thing, "why_final"), QUIRKS_MOVED_FILE))
        return false;
    AUTO_JSON *common = json_copy(left);
    if (are_partial(kind, left, found)) {
        json_object_update_existing(common, found);
        found = common;
    }
    return !left || likeness_is_as_left(kind, left, found) ||
           likeness_is_untouched(kind, json_object_get(step, "before"),
                                 json_object_get(thing, "before"));
}

static void join(json_t *step, json_t *thing)
{
    const struct thing_kind *kind = kinds_of(thing);
    json_t *left = json_object_get(step, "after"), *after = json_object_get(thing, "after");
    if (are_partial(kind, json_object_get(step, "before"), left))
        json_object_update_missing(json_object_get(step, "before"),
                                   json_object_get(thing, "before"));
    if (are_partial(kind, left, after))
        json_object_update(left, after);
    else if (json_object_set(step, "after", after))
        json_object_del(step, "after");
    for (const char *const *name = WORDS("source", "source_key"); *name; name++)
        if (json_object_set(step, *name, json_object_get(thing, *name)))
            json_object_del(step, *name);
    json_array_append(json_object_get(step, "ids"), json_object_get(thing, "id"));
}

static json_t *rest_of(const json_t *change)
{
    const json_t *facts = json_object_get(change, "facts");
    const json_t *targets = json_object_get(json_object_get(change, "targets"), "resources");
    const char *first = json_string_value(json_array_get(targets, 0));
    return json_pack("{so sO}", "title",
                     json_sprintf("%s %s%s%s%s", json_text_or_empty(facts, "service"),
                                  json_text_or_empty(facts, "operation"), first ? " on " : "",
                                  first ? first : "",
                                  json_array_size(targets) > 1 ? " and more" : ""),
                     "why_final", json_object_get(change, "why_final"));
}

/* What was made is removed after all that came into it later, so it keeps the place of its first
 * change. What was deleted has to be back before those, so it moves to the place of its last. */
static void add_thing(json_t *in_order, json_t *latest, const json_t *change, json_t *thing)
{
    const char *name = json_text_or_empty(thing, "name");
    size_t place = (size_t)json_integer_at(latest, name);
    json_t *step = json_object_get(latest, name) ? json_array_get(in_order, place) : NULL;
    bool is_joined = step && follows(step, thing);
    if (is_joined)
        join(step, thing);
    else
        json_object_update_new(step = thing,
                               json_pack("{s[O] sO}", "ids", json_object_get(thing, "id"), "change",
                                         json_object_get(change, "id")));
    if (json_integer_at(change, "may_move_data"))
        json_object_set_new(step, "may_move_data", json_true());
    json_object_set(step, "outcome", json_object_get(change, "outcome"));
    if (is_joined && json_is_null(json_object_get(step, "before")))
        return;
    json_object_set_new(latest, name, json_integer((json_int_t)json_array_size(in_order)));
    json_array_append(in_order, step);
    if (is_joined)
        json_array_set_new(in_order, place, json_null());
}

json_t *steps_of(json_t *changes)
{
    AUTO_JSON *in_order = json_array();
    AUTO_JSON *latest = json_object();
    size_t i, j;
    json_t *change, *thing;
    json_array_foreach (changes, i, change) {
        json_t *rest = json_object_get(change, "why_final") ? rest_of(change) : NULL;
        if (json_integer_at(change, "may_move_data"))
            json_object_set_new(rest, "may_move_data", json_true());
        json_array_append_new(in_order, rest);
        json_array_foreach (json_object_get(change, "things"), j, thing)
            add_thing(in_order, latest, change, thing);
    }
    json_t *steps = json_array();
    for (i = json_array_size(in_order); i-- > 0;)
        if (json_is_object(json_array_get(in_order, i)))
            json_array_append(steps, json_array_get(in_order, i));
    return steps;
}
