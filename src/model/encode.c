#include "model/encode.h"

#include <string.h>

#include "base/base64.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/encode_xml.h"
#include "net/url.h"

struct encoding {
    struct model model;
    bool has_failed;
};

/* Allocated. */
static char *scalar_text(struct encoding *encoding, const json_t *type, const json_t *value)
{
    struct buf text = {0};
    encoding->has_failed |= !type || !value || json_is_object(value) || json_is_array(value);
    if (json_is_string(value))
        buf_add_text(&text, json_string_value(value));
    else
        json_write(&text, value);
    return buf_take(&text);
}

static void add_field(struct buf *form, const char *name, const char *value)
{
    buf_separate(form, "&");
    url_encode(form, name, "");
    buf_add_char(form, '=');
    url_encode(form, value, "");
}

static void add_to_form(struct encoding *encoding, struct buf *form, const char *path,
                        const json_t *type, json_t *value);

static void add_members_to_form(struct encoding *encoding, struct buf *form, const char *path,
                                const json_t *members, json_t *parameters)
{
    const char *member;
    json_t *value;
    json_object_foreach (parameters, member, value) {
        const json_t *type = json_object_get(members, member);
        AUTO_FREE char *name =
            type_name_in_form(type, member, model_speaks(encoding->model, "ec2"));
        AUTO_FREE char *longer = text_format("%s%s%s", path, *path ? "." : "", name);
        add_to_form(encoding, form, longer, type, value);
    }
}

/* Allocated. */
static char *numbered(const struct encoding *encoding, const char *path, const json_t *type,
                      size_t index)
{
    const char *step = type_step_in_form(type, model_speaks(encoding->model, "ec2"));
    return text_format("%s.%s%s%zu", path, step ? step : "", step ? "." : "", index + 1);
}

static void add_numbered_to_form(struct encoding *encoding, struct buf *form, const char *path,
                                 const json_t *type, json_t *all)
{
    size_t i = 0;
    const char *key;
    json_t *value;
    json_object_foreach (all, key, value) {
        AUTO_FREE char *entry = numbered(encoding, path, type, i++);
        AUTO_JSON *members = json_pack("{sO sO}", "key", json_object_get(type, "key"), "value",
                                       json_object_get(type, "value"));
        AUTO_JSON *pair = json_pack("{ss sO}", "key", key, "value", value);
        add_members_to_form(encoding, form, entry, members, pair);
    }
    json_array_foreach (all, i, value) {
        AUTO_FREE char *item = numbered(encoding, path, type, i);
        add_to_form(encoding, form, item, json_object_get(type, "item"), value);
    }
    /* An empty text stands for an empty list, except in EC2. */
    if (json_is_array(all) && !json_array_size(all) && !model_speaks(encoding->model, "ec2"))
        add_field(form, path, "");
}

static void add_to_form(struct encoding *encoding, struct buf *form, const char *path,
                        const json_t *type, json_t *value)
{
    if (type_is(type, "structure")) {
        add_members_to_form(encoding, form, path, model_members(encoding->model, type, "shape"),
                            value);
    } else if ((type_is(type, "list") && json_is_array(value)) ||
               (type_is(type, "map") && json_is_object(value))) {
        add_numbered_to_form(encoding, form, path, type, value);
    } else {
        AUTO_FREE char *text = scalar_text(encoding, type, value);
        add_field(form, path, text);
    }
}

/* A new reference. */
static json_t *as_json(struct encoding *encoding, const json_t *type, json_t *value)
{
    encoding->has_failed |= !type || type_is(type, "timestamp");
    if (type_is(type, "document") || (!json_is_object(value) && !json_is_array(value)))
        return json_incref(value);
    const json_t *members = model_members(encoding->model, type, "shape");
    json_t *all = json_is_array(value) ? json_array() : json_object(), *inner;
    size_t i;
    const char *key;
    json_array_foreach (value, i, inner)
        json_array_append_new(all, as_json(encoding, json_object_get(type, "item"), inner));
    json_object_foreach (value, key, inner) {
        const json_t *its_type =
            members ? json_object_get(members, key) : json_object_get(type, "value");
        json_object_set_new(all, members ? type_name(its_type, key) : key,
                            as_json(encoding, its_type, inner));
    }
    return all;
}

/* The members that have no other place. */
static void write_json_body(struct encoding *encoding, const json_t *operation, json_t *parameters,
                            struct buf *body)
{
    const json_t *members = model_members(encoding->model, operation, "input");
    AUTO_JSON *tree = json_object();
    const char *member;
    json_t *value;
    json_object_foreach (parameters, member, value) {
        const json_t *type = json_object_get(members, member);
        if (!type_has(type, "in"))
            json_object_set_new(tree, type_name(type, member), as_json(encoding, type, value));
    }
    if (json_object_size(tree) || !json_object_get(operation, "uri") ||
        text_equal(json_text_at(operation, "method"), "POST"))
        json_write(body, tree);
}

static void add_label(struct encoding *encoding, struct buf *target, const char *label,
                      json_t *members, const json_t *parameters)
{
    AUTO_FREE char *name = text_slice(label, strcspn(label, "+}"));
    const char *member;
    json_t *type;
    json_object_foreach (members, member, type)
        if (text_equal(json_text_at(type, "in"), "uri") &&
            text_equal(type_name(type, member), name))
            break;
    AUTO_FREE char *text =
        scalar_text(encoding, member ? type : NULL, json_object_get(parameters, member));
    encoding->has_failed |= !*text;
    url_encode(target, text, label[strlen(name)] == '+' ? "/" : "");
}

/* Each entry of the map is a header, whose name starts with the member's. */
static void add_headers(struct encoding *encoding, struct http_head *head, const char *prefix,
                        json_t *map)
{
    const char *key;
    json_t *value;
    json_object_foreach (map, key, value) {
        AUTO_FREE char *name = text_format("%s%s", prefix, key);
        encoding->has_failed |=
            !json_is_string(value) || !http_head_add(head, name, json_string_value(value));
    }
}

static void write_rest_head(struct encoding *encoding, const json_t *operation, json_t *parameters,
                            struct http_head *head)
{
    json_t *members = model_members(encoding->model, operation, "input"), *value;
    AUTO_BUF target = {0};
    AUTO_BUF query = {0};
    for (const char *at = json_text_or_empty(operation, "uri"); *at; at++) {
        if (*at == '{')
            add_label(encoding, &target, at + 1, members, parameters);
        else
            buf_add_char(&target, *at);
        at += *at == '{' ? strcspn(at, "}") : 0;
    }
    const char *member;
    json_object_foreach (parameters, member, value) {
        const json_t *type = json_object_get(members, member);
        const char *place = json_text_or_empty(type, "in"), *name = type_name(type, member);
        size_t count = json_is_array(value) ? json_array_size(value) : 1;
        if (text_equal(place, "headers"))
            add_headers(encoding, head, name, value);
        for (size_t i = 0; i < count && text_is_one_of(place, WORDS("querystring", "header"));
             i++) {
            AUTO_FREE char *text =
                scalar_text(encoding, json_is_array(value) ? json_object_get(type, "item") : type,
                            json_is_array(value) ? json_array_get(value, i) : value);
            if (text_equal(place, "querystring"))
                add_field(&query, name, text);
            else
                encoding->has_failed |= i || !http_head_add(head, name, text);
        }
    }
    if (query.len)
        buf_printf(&target, "%c%s", strchr(buf_text(&target), '?') ? '&' : '?', query.data);
    head->method = text_copy(json_text_or_empty(operation, "method"));
    head->target = buf_take(&target);
}

/* The member that is the whole body. */
static void write_payload(struct encoding *encoding, const json_t *operation, const char *member,
                          json_t *value, struct buf *body)
{
    const json_t *type =
        json_object_get(model_members(encoding->model, operation, "input"), member);
    if (type_is(type, "blob")) {
        encoding->has_failed |=
            !base64_decode(body, json_string_value(value), json_string_length(value));
    } else if (type_is(type, "string")) {
        AUTO_FREE char *text = scalar_text(encoding, type, value);
        buf_add_text(body, text);
    } else if (model_speaks(encoding->model, "rest-json")) {
        AUTO_JSON *tree = as_json(encoding, type, value);
        json_write(body, tree);
    } else {
        struct xml_root root = {type_name(type, member), json_text_at(operation, "xmlns"),
                                model_members(encoding->model, type, "shape")};
        encoding->has_failed |= !encode_xml(encoding->model, root, value, body);
    }
}

static void write_rest(struct encoding *encoding, const json_t *operation, json_t *parameters,
                       struct http_head *head, struct buf *body)
{
    const json_t *input = model_structure(encoding->model, operation, "input");
    const char *payload = json_text_at(input, "payload");
    struct xml_root root = {json_text_at(operation, "root"), json_text_at(operation, "xmlns"),
                            json_object_get(input, "members")};
    bool is_json = model_speaks(encoding->model, "rest-json");
    write_rest_head(encoding, operation, parameters, head);
    if (json_object_get(parameters, payload))
        write_payload(encoding, operation, payload, json_object_get(parameters, payload), body);
    else if (!payload && is_json)
        write_json_body(encoding, operation, parameters, body);
    else if (!payload && root.name)
        encoding->has_failed |= !encode_xml(encoding->model, root, parameters, body);
    if (body->len && is_json)
        http_head_set(head, "Content-Type", "application/json");
    /* API Gateway would otherwise answer in another format. */
    if (is_json)
        http_head_set(head, "Accept", "application/json");
}

/* A copy with the idempotency tokens that an SDK would add, some of which AWS requires. */
static json_t *with_tokens(json_t *members, json_t *given)
{
    json_t *parameters = given ? json_copy(given) : json_object(), *type;
    const char *member;
    json_object_foreach (members, member, type) {
        AUTO_FREE char *token = type_has(type, "token") ? text_random_id() : NULL;
        if (token && !json_object_get(parameters, member))
            json_object_set_new(parameters, member, json_string(token));
    }
    return parameters;
}

bool encode_request(struct model model, const char *operation, json_t *given,
                    struct http_head *head, struct buf *body)
{
    struct encoding encoding = {model};
    const json_t *service = model_service(model), *facts = model_operation(model, operation);
    AUTO_JSON *parameters = with_tokens(model_members(model, facts, "input"), given);
    if (json_object_get(facts, "uri")) {
        write_rest(&encoding, facts, parameters, head, body);
        return !encoding.has_failed;
    }
    head->method = text_copy("POST");
    head->target = text_copy("/");
    if (model_speaks(model, "json")) {
        AUTO_FREE char *called =
            text_format("%s.%s", json_text_or_empty(service, "target_prefix"), operation);
        AUTO_FREE char *type =
            text_format("application/x-amz-json-%s", json_text_or_empty(service, "json_version"));
        http_head_set(head, "X-Amz-Target", called);
        http_head_set(head, "Content-Type", type);
        write_json_body(&encoding, facts, parameters, body);
    } else {
        encoding.has_failed = !model_speaks(model, "query") && !model_speaks(model, "ec2");
        http_head_set(head, "Content-Type", "application/x-www-form-urlencoded; charset=utf-8");
        add_field(body, "Action", operation);
        add_field(body, "Version", json_text_or_empty(service, "version"));
        add_members_to_form(&encoding, body, "", model_members(model, facts, "input"), parameters);
    }
    return facts && !encoding.has_failed;
}
