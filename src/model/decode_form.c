/* The query protocols. A field such as Tags.member.1.Key=a goes into a tree, with a node for each
 * word of its name. The walk by the shape takes out what it reads, and the rest is unknown. */
#include <string.h>

#include "base/text.h"
#include "model/decoding.h"

#define OWN_TEXT "." /* no word of a name can be this */

struct form {
    struct decoding *decoding;
    bool is_ec2;
};

static void add_field(struct decoding *decoding, json_t *node, const char *name, const char *value)
{
    for (int depth = 0; name && node; name = text_after(name, "."), depth++) {
        AUTO_FREE char *word = text_slice(name, strcspn(name, "."));
        if (!json_object_get(node, word))
            decoding_set(decoding, node, word, json_object());
        node = depth < DECODING_MAX_DEPTH ? json_object_get(node, word)
                                          : decoding_fail(decoding, DECODING_TOO_DEEP);
    }
    if (node)
        decoding_set(decoding, node, OWN_TEXT, decoding_scalar(decoding, NULL, value));
}

static json_t *take(const struct form *form, const json_t *type, json_t *node);

static json_t *take_members(const struct form *form, json_t *members, json_t *node)
{
    json_t *parameters = json_object(), *type;
    const char *member;
    json_object_foreach (members, member, type) {
        AUTO_FREE char *name = type_name_in_form(type, member, form->is_ec2);
        json_t *value = take(form, type, json_object_get(node, name));
        if (value)
            decoding_set(form->decoding, parameters, member, value);
    }
    return parameters;
}

static void take_entry(const struct form *form, const json_t *type, json_t *entry, json_t *map)
{
    const json_t *key_type = json_object_get(type, "key");
    const json_t *value_type = json_object_get(type, "value");
    AUTO_JSON *key = take(form, key_type, json_object_get(entry, type_name(key_type, "key")));
    json_t *value = take(form, value_type, json_object_get(entry, type_name(value_type, "value")));
    if (!key)
        decoding_fail(form->decoding, "an entry of a map has no key");
    decoding_set(form->decoding, map, key ? json_string_value(key) : "",
                 value ? value : json_null());
}

static json_t *take_numbered(const struct form *form, const json_t *type, json_t *node)
{
    const char *step = type_step_in_form(type, form->is_ec2);
    json_t *holder = step ? json_object_get(node, step) : node;
    json_t *all = type_is(type, "map") ? json_object() : json_array();
    for (size_t number = 1;; number++) {
        AUTO_FREE char *word = text_format("%zu", number);
        json_t *item = json_object_get(holder, word);
        if (!item)
            return all;
        if (json_is_object(all))
            take_entry(form, type, item, all);
        else
            json_array_append_new(all, take(form, json_object_get(type, "item"), item));
    }
}

/* NULL if the form has nothing there. */
static json_t *take(const struct form *form, const json_t *type, json_t *node)
{
    if (!node)
        return NULL;
    const char *text = json_text_at(node, OWN_TEXT);
    bool is_structure = type_is(type, "structure");
    bool is_scalar = !is_structure && !type_is(type, "list") && !type_is(type, "map");
    json_t *value = is_scalar && text ? decoding_scalar(form->decoding, type, text) : NULL;
    /* An empty text stands for an empty list. */
    if (is_scalar || text_equal(text, ""))
        json_object_del(node, OWN_TEXT);
    if (is_structure)
        return take_members(form, model_members(form->decoding->model, type, "shape"), node);
    return is_scalar ? value : take_numbered(form, type, node);
}

static void add_unknown(struct decoding *decoding, json_t *node, const char *path,
                        json_t *parameters)
{
    const char *word;
    json_t *inner;
    json_object_foreach (node, word, inner) {
        AUTO_FREE char *longer = text_format("%.1000s%s%s", path, *path ? "." : "", word);
        if (text_equal(word, OWN_TEXT))
            decoding_set_unknown(decoding, parameters, path, json_incref(inner));
        else
            add_unknown(decoding, inner, longer, parameters);
    }
}

static void take_expected(struct decoding *decoding, json_t *tree, const char *name,
                          const char *expected)
{
    json_t *node = json_object_get(tree, name);
    if (node && !text_equal(json_text_at(node, OWN_TEXT), expected))
        decoding_fail(decoding, "it is for another version of the service");
    json_object_del(node, OWN_TEXT);
}

json_t *decode_form(struct decoding *decoding, const json_t *structure,
                    const struct decode_input *input)
{
    struct decoding_pairs pairs = {0};
    AUTO_FREE char *body = text_slice(input->body, input->body_len);
    if (strlen(body) != input->body_len)
        decoding_fail(decoding, "its body is no text");
    decoding_add_pairs(decoding, &pairs, text_after(input->target, "?"));
    decoding_add_pairs(decoding, &pairs, body);
    AUTO_JSON *tree = json_object();
    for (size_t i = 0; i < pairs.names.count && !decoding->problem; i++)
        if (!decoding_is_envelope(pairs.names.items[i]))
            add_field(decoding, tree, pairs.names.items[i], pairs.values.items[i]);
    decoding_pairs_free(&pairs);
    take_expected(decoding, tree, "Action", input->operation);
    take_expected(decoding, tree, "Version", json_text_at(model_service(input->model), "version"));
    struct form form = {decoding, model_speaks(input->model, "ec2")};
    json_t *parameters = take_members(&form, json_object_get(structure, "members"), tree);
    add_unknown(decoding, tree, "", parameters);
    return parameters;
}
