#include "base/text.h"
#include "model/decoding.h"

static json_t *value_of(struct decoding *decoding, const json_t *type, json_t *value);

static json_t *list_of(struct decoding *decoding, const json_t *type, json_t *value)
{
    json_t *list = json_array(), *item;
    size_t i;
    json_array_foreach (value, i, item)
        json_array_append_new(list, value_of(decoding, json_object_get(type, "item"), item));
    return list;
}

static json_t *map_of(struct decoding *decoding, const json_t *type, json_t *value)
{
    json_t *map = json_object(), *item;
    const char *key;
    json_object_foreach (value, key, item)
        decoding_set(decoding, map, key, value_of(decoding, json_object_get(type, "value"), item));
    return map;
}

static bool fits(const json_t *type, const json_t *value)
{
    if (json_is_boolean(value))
        return type_is(type, "boolean");
    if (json_is_integer(value) && (type_is(type, "integer") || type_is(type, "long")))
        return true;
    return json_is_number(value) && (type_is(type, "float") || type_is(type, "double"));
}

static json_t *value_of(struct decoding *decoding, const json_t *type, json_t *value)
{
    if (json_is_null(value) || type_is(type, "document") || fits(type, value))
        return json_incref(value);
    if (type_is(type, "structure"))
        return decode_json(decoding, model_structure(decoding->model, type, "shape"), value);
    if (type_is(type, "list") && json_is_array(value))
        return list_of(decoding, type, value);
    if (type_is(type, "map") && json_is_object(value))
        return map_of(decoding, type, value);
    if (type_is(type, "timestamp") && json_is_number(value))
        return decoding_time(decoding, json_number_value(value));
    /* Whether "true" or "5" is taken for its value differs from one service to the next. */
    if (json_is_string(value) && !fits(type, json_true()) && !type_is(type, "integer") &&
        !type_is(type, "long"))
        return decoding_scalar(decoding, type, json_string_value(value));
    return decoding->is_reply ? json_incref(value) : decoding_fail(decoding, DECODING_WRONG_TYPE);
}

/* The member that has this name in a body, or NULL. */
static const char *member_called(json_t *members, const char *key)
{
    const json_t *namesake = json_object_get(members, key);
    if (namesake && !type_has(namesake, "name") && !type_has(namesake, "in"))
        return key;
    const char *name;
    json_t *type;
    json_object_foreach (members, name, type)
        if (!type_has(type, "in") && text_equal(type_name(type, name), key))
            return name;
    return NULL;
}

json_t *decode_json(struct decoding *decoding, const json_t *structure, json_t *tree)
{
    if (!json_is_object(tree))
        return decoding->is_reply && tree ? json_object()
                                          : decoding_fail(decoding, DECODING_WRONG_TYPE);
    json_t *members = json_object_get(structure, "members"), *parameters = json_object(), *value;
    const char *key;
    json_object_foreach (tree, key, value) {
        const char *name = member_called(members, key);
        if (!name)
            decoding_set_unknown(decoding, parameters, key, json_incref(value));
        else if (!json_is_null(value))
            decoding_set(decoding, parameters, name,
                         value_of(decoding, json_object_get(members, name), value));
    }
    return parameters;
}
