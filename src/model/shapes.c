#include "model/shapes.h"

#include <ctype.h>

#include "base/mem.h"
#include "base/text.h"

static json_t *line_of(struct model model, const char *name, const char *ending)
{
    AUTO_FREE char *key = name ? text_format("%s/%s%s", model.service, name, ending) : NULL;
    return key ? table_line(model.table, key) : NULL;
}

json_t *model_service(struct model model)
{
    return line_of(model, "", "");
}

json_t *model_operation(struct model model, const char *name)
{
    return line_of(model, name, "()");
}

json_t *model_structure(struct model model, const json_t *holder, const char *key)
{
    return line_of(model, json_text_at(holder, key), "");
}

json_t *model_members(struct model model, const json_t *holder, const char *key)
{
    return json_object_get(model_structure(model, holder, key), "members");
}

json_t *model_inputs(struct model model, const char *operation)
{
    return model_members(model, model_operation(model, operation), "input");
}

json_t *model_outputs(struct model model, const char *operation)
{
    return model_members(model, model_operation(model, operation), "output");
}

bool model_speaks(struct model model, const char *protocol)
{
    return text_equal(json_text_at(model_service(model), "protocol"), protocol);
}

bool type_is(const json_t *type, const char *kind)
{
    const char *its_kind = json_text_at(type, "type");
    return type && text_equal(its_kind ? its_kind : "string", kind);
}

bool type_has(const json_t *type, const char *trait)
{
    return json_object_get(type, trait) != NULL;
}

const char *type_name(const json_t *type, const char *otherwise)
{
    const char *name = json_text_at(type, "name");
    return name ? name : otherwise;
}

char *type_name_in_form(const json_t *type, const char *member, bool is_ec2)
{
    const char *usual = type_name(type, member);
    if (!is_ec2)
        return text_copy(type_has(type, "flat") ? type_name(json_object_get(type, "item"), usual)
                                                : usual);
    if (type_has(type, "query_name"))
        return text_copy(json_text_or_empty(type, "query_name"));
    char *name = text_copy(usual);
    name[0] = (char)toupper((unsigned char)name[0]);
    return name;
}

const char *type_step_in_form(const json_t *type, bool is_ec2)
{
    if (type_has(type, "flat") || (is_ec2 && type_is(type, "list")))
        return NULL;
    return type_is(type, "map") ? "entry" : type_name(json_object_get(type, "item"), "member");
}
