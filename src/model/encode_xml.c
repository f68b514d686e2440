#include "model/encode_xml.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

#define XSI "http://www.w3.org/2001/XMLSchema-instance"

/* A reader would turn a raw line end or tab into another, or into a space. */
static void add_escaped(struct buf *out, const json_t *value)
{
    if (!json_is_string(value))
        json_write(out, value);
    for (const char *at = json_string_value(value); at && *at; at++)
        if (strchr("<>&\"\r\n\t", *at))
            buf_printf(out, "&#%d;", *at);
        else
            buf_add_char(out, *at);
}

static bool add_element(struct model model, struct buf *out, const char *name, const json_t *type,
                        json_t *value);

static void add_attributes(struct buf *out, json_t *members, const json_t *parameters)
{
    const char *member;
    json_t *type;
    json_object_foreach (members, member, type) {
        const char *name = type_name(type, member);
        if (!type_has(type, "attribute") || !json_object_get(parameters, member))
            continue;
        buf_printf(out, "%s %s=\"", text_starts(name, "xsi:") ? " xmlns:xsi=\"" XSI "\"" : "",
                   name);
        add_escaped(out, json_object_get(parameters, member));
        buf_add_char(out, '"');
    }
}

/* In the model's order, on which Route 53 insists. */
static bool add_structure(struct model model, struct buf *out, struct xml_root root,
                          json_t *parameters)
{
    buf_printf(out, "<%s", root.name);
    if (root.namespace)
        buf_printf(out, " xmlns=\"%s\"", root.namespace);
    add_attributes(out, root.members, parameters);
    buf_add_char(out, '>');
    bool is_written = json_is_object(parameters);
    const char *member;
    json_t *type, *value;
    json_object_foreach (parameters, member, value)
        is_written &= json_object_get(root.members, member) != NULL;
    json_object_foreach (root.members, member, type)
        if ((value = json_object_get(parameters, member)) && !type_has(type, "in") &&
            !type_has(type, "attribute"))
            is_written &= add_element(model, out, type_name(type, member), type, value);
    buf_printf(out, "</%s>", root.name);
    return is_written;
}

static bool add_element(struct model model, struct buf *out, const char *name, const json_t *type,
                        json_t *value)
{
    if (type_is(type, "structure"))
        return add_structure(
            model, out, (struct xml_root){name, NULL, model_members(model, type, "shape")}, value);
    bool is_list = type_is(type, "list"), is_flat = type_has(type, "flat");
    bool is_written = is_list == json_is_array(value) && !json_is_object(value);
    const json_t *item = json_object_get(type, "item");
    if (!is_flat)
        buf_printf(out, "<%s>", name);
    if (!is_list)
        add_escaped(out, value);
    for (size_t i = 0; is_list && i < json_array_size(value); i++)
        is_written &= add_element(model, out, is_flat ? name : type_name(item, "member"), item,
                                  json_array_get(value, i));
    if (!is_flat)
        buf_printf(out, "</%s>", name);
    return is_written;
}

bool encode_xml(struct model model, struct xml_root root, json_t *parameters, struct buf *out)
{
    return root.name && add_structure(model, out, root, parameters);
}
