/* The members that a REST protocol puts in the path, the query and the headers. */
#include <string.h>
#include <strings.h>

#include "base/base64.h"
#include "base/text.h"
#include "model/decoding.h"
#include "net/url.h"

struct rest {
    struct decoding *decoding;
    json_t *members, *parameters;
};

/* The member that travels in `place` under this name, or NULL. A map in the "headers" has all the
 * names with its prefix, and one in the query all that no other member has. */
static const char *member_for(const struct rest *rest, const char *place, const char *name)
{
    bool is_header = text_equal(place, "header");
    const char *member, *map = NULL;
    json_t *type;
    json_object_foreach (rest->members, member, type) {
        const char *in = json_text_or_empty(type, "in"), *its_name = type_name(type, member);
        if (!text_starts(in, place))
            continue;
        if (!type_is(type, "map") && (is_header ? strcasecmp : strcmp)(its_name, name) == 0)
            return member;
        if (type_is(type, "map") &&
            (!is_header || strncasecmp(name, its_name, strlen(its_name)) == 0))
            map = member;
    }
    return map;
}

/* A list's items come one at a time. */
static void add_value(const struct rest *rest, json_t *holder, const char *name, const json_t *type,
                      const char *text)
{
    if (!type_is(type, "list")) {
        decoding_set(rest->decoding, holder, name, decoding_scalar(rest->decoding, type, text));
        return;
    }
    if (!json_object_get(holder, name))
        decoding_set(rest->decoding, holder, name, json_array());
    json_array_append_new(json_object_get(holder, name),
                          decoding_scalar(rest->decoding, json_object_get(type, "item"), text));
}

/* `key` is for a member that is a map. */
static void add_to_member(const struct rest *rest, const char *member, const char *key,
                          const char *text)
{
    const json_t *type = json_object_get(rest->members, member);
    if (!type_is(type, "map")) {
        add_value(rest, rest->parameters, member, type, text);
        return;
    }
    if (!json_object_get(rest->parameters, member))
        json_object_set_new(rest->parameters, member, json_object());
    add_value(rest, json_object_get(rest->parameters, member), key, json_object_get(type, "value"),
              text);
}

static void add_label(const struct rest *rest, const char *label, const char *text, size_t len)
{
    AUTO_FREE char *name = text_slice(label + 1, strcspn(label + 1, "+}"));
    AUTO_FREE char *raw = text_slice(text, len);
    AUTO_FREE char *value = url_decode(text, len);
    const char *member = member_for(rest, "uri", name);
    /* S3 takes a plus for a space, and others do not. */
    if (!member || text_has_one_of(raw, WORDS("+", "%00")))
        decoding_fail(rest->decoding, "its path has a raw plus or a NUL");
    else
        add_to_member(rest, member, NULL, value);
}

/* Both are paths with no query. A greedy label takes all but the segments that follow it. */
static void add_path(const struct rest *rest, const char *uri, const char *path)
{
    while (uri[0] == '/' && uri[1] && *path == '/') {
        size_t label_len = strcspn(++uri, "/"), len = strcspn(++path, "/");
        const char *after = uri + label_len;
        if (label_len > 2 && after[-2] == '+') {
            len = strlen(path) - (*after && text_ends(path, "/"));
            AUTO_STRV later = strv_split(after, "/");
            for (size_t left = later.count; left && len; left -= path[len] == '/')
                len--;
        }
        if (*uri == '{')
            add_label(rest, uri, path, len);
        else if (len != label_len || strncmp(uri, path, len) != 0)
            break;
        uri = after;
        path += len;
    }
    if (!text_is_one_of(uri, WORDS("", "/")) || !text_is_one_of(path, WORDS("", "/")))
        decoding_fail(rest->decoding, "its path has not the form that the model gives it");
}

/* Items with a comma or a quote in them are in quotes. */
static void add_header_list(const struct rest *rest, const char *member, const char *text)
{
    while (*(text += strspn(text, ", "))) {
        AUTO_BUF item = {0};
        bool is_quoted = *text == '"';
        for (text += is_quoted; *text && *text != (is_quoted ? '"' : ','); text++)
            buf_add_char(&item, *(text += is_quoted && text[0] == '\\' && text[1] == '"'));
        text += is_quoted && *text;
        add_to_member(rest, member, NULL, buf_text(&item));
    }
}

static void add_header(const struct rest *rest, const char *name, const char *value)
{
    const char *member = member_for(rest, "header", name);
    const json_t *type = json_object_get(rest->members, member);
    AUTO_FREE char *lower = text_lowered(name);
    AUTO_BUF document = {0};
    if (!member && text_starts(lower, "x-") && !decoding_is_envelope(name))
        decoding_set_unknown(rest->decoding, rest->parameters, lower, json_text(value));
    else if (type_is(type, "list"))
        add_header_list(rest, member, value);
    else if (type_has(type, "json") && base64_decode(&document, value, strlen(value)))
        add_to_member(rest, member, NULL, buf_text(&document));
    else if (member)
        add_to_member(rest, member,
                      type_is(type, "map") ? lower + strlen(type_name(type, member)) : NULL, value);
}

/* An upload in S3's own chunks has the length and the coding of those in its headers. */
static void add_headers(const struct rest *rest, const struct http_head *head)
{
    const char *true_length = http_head_get(head, "X-Amz-Decoded-Content-Length");
    if (true_length)
        add_header(rest, "Content-Length", true_length);
    for (size_t i = 0; i < head->names.count; i++) {
        const char *name = head->names.items[i], *value = head->values.items[i];
        if (true_length && strcasecmp(name, "Content-Encoding") == 0) {
            AUTO_STRV codings = strv_split(value, ",");
            STRV_FOREACH (coding, &codings)
                if (!text_equal(coding, "aws-chunked"))
                    add_header(rest, name, coding);
        } else if (!true_length || strcasecmp(name, "Content-Length") != 0) {
            add_header(rest, name, value);
        }
    }
}

static void add_query(const struct rest *rest, const char *uri, const char *target)
{
    struct decoding_pairs fixed = {0}, query = {0};
    decoding_add_pairs(rest->decoding, &fixed, text_after(uri, "?"));
    decoding_add_pairs(rest->decoding, &query, text_after(target, "?"));
    for (size_t i = 0; i < query.names.count; i++) {
        const char *name = query.names.items[i], *value = query.values.items[i];
        const char *member = member_for(rest, "querystring", name);
        size_t known = 0;
        while (known < fixed.names.count && !(text_equal(fixed.names.items[known], name) &&
                                              text_equal(fixed.values.items[known], value)))
            known++;
        if (known < fixed.names.count || decoding_is_envelope(name))
            continue;
        /* A presigned URL for S3 has its headers in the query. */
        if (member)
            add_to_member(rest, member, name, value);
        else if (strncasecmp(name, "x-amz-", strlen("x-amz-")) == 0)
            add_header(rest, name, value);
        else
            decoding_set_unknown(rest->decoding, rest->parameters, name, json_text(value));
    }
    decoding_pairs_free(&fixed);
    decoding_pairs_free(&query);
}

void decode_rest(struct decoding *decoding, const json_t *structure,
                 const struct decode_input *input, json_t *parameters)
{
    /* What names the target comes first, as a person would want to read it. */
    AUTO_JSON *of_body = json_copy(parameters);
    json_object_clear(parameters);
    struct rest rest = {decoding, json_object_get(structure, "members"), parameters};
    if (!decoding->is_reply) {
        const char *uri =
            json_text_or_empty(model_operation(input->model, input->operation), "uri");
        AUTO_FREE char *form = text_slice(uri, strcspn(uri, "?"));
        AUTO_FREE char *path = text_slice(input->target, strcspn(input->target, "?"));
        add_path(&rest, form, path);
        add_query(&rest, uri, input->target);
    }
    add_headers(&rest, input->head);
    const char *name;
    json_t *value;
    json_object_foreach (of_body, name, value)
        decoding_set(decoding, parameters, name, json_incref(value));
}
