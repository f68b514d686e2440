#include "model/decode.h"

#include <string.h>

#include "base/text.h"
#include "model/decoding.h"

/* An upper bound, so that a body of tiny values is refused before it fills the memory. */
static bool has_too_many_values(const char *bytes, size_t len)
{
    size_t count = 0;
    for (size_t i = 0; len > DECODING_MAX_VALUES && i < len; i++)
        count += bytes[i] && strchr(",[{<&.", bytes[i]);
    return count > DECODING_MAX_VALUES;
}

static bool is_deeper_than(json_t *value, int depth)
{
    bool is_deeper = depth < 0;
    size_t index;
    const char *key;
    json_t *inner;
    json_array_foreach (value, index, inner)
        is_deeper = is_deeper || is_deeper_than(inner, depth - 1);
    json_object_foreach (value, key, inner)
        is_deeper = is_deeper || is_deeper_than(inner, depth - 1);
    return is_deeper;
}

json_t *decode_document(const char *text, size_t len)
{
    AUTO_JSON *tree = has_too_many_values(text, len)
                          ? NULL
                          : json_loadb(text, len, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, NULL);
    return is_deeper_than(tree, DECODING_MAX_DEPTH) ? NULL : json_incref(tree);
}

static json_t *json_in(struct decoding *decoding, const struct decode_input *input)
{
    json_t *tree = input->body_len ? decode_document(input->body, input->body_len) : json_object();
    return tree ? tree : decoding_fail(decoding, "its body is no plain JSON, or has a key twice");
}

static json_t *members_in_body(struct decoding *decoding, const json_t *structure,
                               const struct decode_input *input)
{
    const json_t *operation = model_operation(input->model, input->operation);
    bool is_rest = json_object_get(operation, "uri");
    if (!input->body)
        return decoding_fail(decoding, "its body is not held");
    const char *coding = http_head_get(input->head, "Content-Encoding");
    if (coding && !text_equal(coding, "identity"))
        return decoding_fail(decoding, "its body is compressed");
    if (has_too_many_values(input->body, input->body_len))
        return decoding_fail(decoding, "its body is over the limit of 500,000 values");
    if (!is_rest && !decoding->is_reply && text_starts(input->target, "/service/")) {
        AUTO_JSON *tree =
            input->body_len ? cbor_to_json(input->body, input->body_len) : json_object();
        return tree ? decode_json(decoding, structure, tree)
                    : decoding_fail(decoding, "its body is no plain CBOR, or has a key twice");
    }
    if (!is_rest && !decoding->is_reply && !http_head_get(input->head, "X-Amz-Target"))
        return decode_form(decoding, structure, input);
    if (!model_speaks(input->model, "json") && !model_speaks(input->model, "rest-json"))
        return decode_xml(decoding, structure, input,
                          decoding->is_reply ? json_text_at(operation, "wrapper") : NULL);
    AUTO_JSON *tree = json_in(decoding, input);
    return decode_json(decoding, structure, tree);
}

/* The member that is the whole body. */
static json_t *payload_in_body(struct decoding *decoding, const json_t *type,
                               const struct decode_input *input)
{
    if (type_is(type, "blob"))
        return decoding_blob(input->body, input->body_len);
    if (type_is(type, "document"))
        return json_in(decoding, input);
    if (type_is(type, "structure"))
        return members_in_body(decoding, model_structure(input->model, type, "shape"), input);
    AUTO_FREE char *text = text_slice(input->body, input->body_len);
    return strlen(text) == input->body_len ? decoding_scalar(decoding, type, text)
                                           : decoding_fail(decoding, "its body is no text");
}

static json_t *parameters_in_body(struct decoding *decoding, const json_t *structure,
                                  const struct decode_input *input)
{
    const char *payload = json_text_at(structure, "payload");
    const json_t *type = json_object_get(json_object_get(structure, "members"), payload);
    bool is_rest = json_object_get(model_operation(input->model, input->operation), "uri");
    if (input->body_len > DECODING_MAX_BODY)
        return decoding_fail(decoding, "its body is over the limit of 80 MiB");
    /* Only an object's contents stream, and a copy has none. */
    if (is_rest && !input->body_len && (input->body || !type || type_is(type, "blob")))
        return json_object();
    if (!is_rest || !type)
        return members_in_body(decoding, structure, input);
    json_t *value = input->body ? payload_in_body(decoding, type, input)
                                : decoding_fail(decoding, "its body is not held");
    return value ? json_pack("{so}", payload, value) : NULL;
}

static struct decoded decode(const struct decode_input *input, bool is_reply)
{
    struct decoding decoding = {input->model, is_reply};
    const json_t *operation = model_operation(input->model, input->operation);
    if (!operation)
        return (struct decoded){.problem = "its operation cannot be named"};
    const json_t *structure =
        model_structure(input->model, operation, is_reply ? "output" : "input");
    AUTO_JSON *parameters = parameters_in_body(&decoding, structure, input);
    if (parameters && json_object_get(operation, "uri"))
        decode_rest(&decoding, structure, input, parameters);
    if (decoding.problem)
        return (struct decoded){.problem = decoding.problem};
    return (struct decoded){json_incref(parameters), .is_whole = !decoding.has_unknown};
}

struct decoded decode_request(const struct decode_input *input)
{
    return decode(input, false);
}

struct decoded decode_reply(const struct decode_input *input)
{
    return decode(input, true);
}
