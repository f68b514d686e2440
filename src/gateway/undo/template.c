#include "gateway/undo/template.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/rows.h"

char *template_text(const char *text, json_t *scope)
{
    AUTO_BUF filled = {0};
    for (; *text; text++) {
        if (*text != '{') {
            buf_add_char(&filled, *text);
            continue;
        }
        AUTO_FREE char *path = text_slice(text + 1, strcspn(text + 1, "}"));
        const json_t *value = row_value_at(scope, path);
        if (!value)
            return NULL;
        if (json_is_string(value))
            buf_add_text(&filled, json_string_value(value));
        else
            json_write(&filled, value);
        text += strlen(path) + 1;
    }
    return buf_take(&filled);
}

static json_t *value_of(const char *source, json_t *scope)
{
    if (*source == '\'') {
        AUTO_FREE char *text = template_text(source + 1, scope);
        return text ? json_text(text) : NULL;
    }
    if (!*source)
        return json_null();
    if (text_matches_one_of(source, WORDS("[[0-9]*", "true", "false")))
        return json_loads(source, JSON_DECODE_ANY, NULL);
    return json_deep_copy(row_value_at(scope, text_equal(source, ".") ? "" : source));
}

static void assign(json_t *made, const char *target, json_t *value, json_t *scope)
{
    AUTO_STRV steps = strv_split(target, ".");
    for (size_t i = 0; i < steps.count; i++) {
        AUTO_FREE char *name = template_text(steps.items[i], scope);
        if (i + 1 == steps.count)
            json_object_set(made, name, value);
        else if (!json_object_get(made, name))
            json_object_set_new(made, name, json_object());
        made = json_object_get(made, name);
    }
}

json_t *template_fill(const char *template, json_t *scope)
{
    json_t *made = json_object();
    AUTO_STRV words = strv_split(template, " ");
    STRV_FOREACH (word, &words) {
        AUTO_FREE char *target = text_slice(word, strcspn(word, "="));
        AUTO_JSON *value = value_of(strchr(word, '=') ? text_after(word, "=") : word, scope);
        if (value)
            assign(made, target, value, scope);
    }
    return made;
}

struct strv template_members(const char *template)
{
    struct strv members = {0};
    AUTO_STRV words = strv_split(template, " ");
    STRV_FOREACH (word, &words)
        strv_adopt(&members, text_slice(word, strcspn(word, ".=")));
    return members;
}

static json_t *fitted(struct model model, const json_t *type, json_t *value);

static json_t *fitted_members(struct model model, const json_t *members, json_t *value)
{
    json_t *kept = json_object(), *inner;
    const char *name;
    json_object_foreach (value, name, inner)
        if (json_object_get(members, name) && !json_is_null(inner))
            json_object_set_new(kept, name, fitted(model, json_object_get(members, name), inner));
    return kept;
}

static json_t *fitted(struct model model, const json_t *type, json_t *value)
{
    if (type_is(type, "structure"))
        return fitted_members(model, model_members(model, type, "shape"), value);
    if (!type_is(type, "list"))
        return json_incref(value);
    AUTO_JSON *items = json_pack(json_is_array(value) ? "O" : "[O]", value);
    json_t *list = json_array(), *item;
    size_t i;
    json_array_foreach (items, i, item)
        json_array_append_new(list, fitted(model, json_object_get(type, "item"), item));
    return list;
}

json_t *template_parameters(struct model model, const char *operation, const char *template,
                            json_t *scope)
{
    AUTO_JSON *all = json_copy(scope);
    json_object_update_new(all, template_fill(template, scope));
    return fitted_members(model, model_inputs(model, operation), all);
}

json_t *template_blank(struct model model, const json_t *type)
{
    if (type_is(type, "string"))
        return type_has(type, "choice") ? NULL : json_string("");
    if (type_is(type, "list"))
        return json_array();
    if (!type_is(type, "map") && !type_is(type, "structure"))
        return NULL;
    json_t *blank = json_object(), *inner;
    const char *name;
    json_object_foreach (model_members(model, type, "shape"), name, inner)
        if (!type_is(inner, "structure"))
            json_object_set_new(blank, name, template_blank(model, inner));
    return blank;
}
