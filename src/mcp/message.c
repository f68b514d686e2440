#include "mcp/message.h"

#include <string.h>

#include "base/text.h"

enum { MAX_ID = 1024 };

/* Taken before parsing, since a tree of tiny values needs eighty times the memory of its text. */
struct message_size {
    size_t depth, values;
    const char *id; /* just after the top-level "id" key */
};

static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at;
}

static struct message_size measure(const char *text, size_t len)
{
    struct message_size size = {0};
    const char *end = text + len, *last_string = NULL;
    size_t depth = 0;
    for (const char *at = text; at < end; at++) {
        if (*at == '"') {
            last_string = at;
            at = skip_string(at, end);
            if (at == end)
                break;
        } else if (*at == '{' || *at == '[') {
            size.depth = ++depth > size.depth ? depth : size.depth;
            size.values++;
        } else if (*at == '}' || *at == ']') {
            depth -= depth > 0;
        } else if (*at == ',') {
            size.values++;
        } else if (*at == ':' && depth == 1 && last_string && at - last_string >= 4 &&
                   memcmp(last_string, "\"id\"", 4) == 0) {
            size.id = at + 1;
        }
    }
    return size;
}

bool mcp_message_is_id(const json_t *value)
{
    return json_is_integer(value) || (json_is_string(value) && json_string_length(value) <= MAX_ID);
}

void mcp_message_error(struct buf *reply, const struct mcp_revision *revision, const json_t *id,
                       int code, const char *message, json_t *data)
{
    AUTO_JSON *error = json_pack("{ss sO? s{si so so*}}", "jsonrpc", "2.0", "id", id, "error",
                                 "code", code, "message", json_text(message), "data", data);
    if (!id && revision && revision->omits_unknown_id)
        json_object_del(error, "id");
    json_write(reply, error);
}

/* Without its id, the client of a refused request would wait for ever. */
static void refuse(struct buf *reply, const struct mcp_revision *revision, const char *id_at,
                   const char *end, int code, const char *message)
{
    size_t len = id_at ? (size_t)(end - id_at) : 0;
    AUTO_JSON *id = id_at ? json_loadb(id_at, len < MAX_ID ? len : MAX_ID,
                                       JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL)
                          : NULL;
    mcp_message_error(reply, revision, mcp_message_is_id(id) ? id : NULL, code, message, NULL);
}

/* jansson's own text quotes the input, which may be a secret. */
static char *describe(const json_error_t *error)
{
    const char *near = strstr(error->text, " near ");
    int len = near ? (int)(near - error->text) : (int)strlen(error->text);
    if (text_starts(error->text, "invalid Unicode"))
        return text_format("Parse error at byte %d: half of a surrogate pair", error->position);
    return text_format("Parse error at byte %d: %.*s", error->position, len, error->text);
}

json_t *mcp_message_parse(const char *text, size_t len, const struct mcp_revision *revision,
                          struct buf *reply, int *code)
{
    struct message_size size = measure(text, len);
    const char *too_much = NULL;
    if (len > MCP_MAX_MESSAGE)
        too_much = "The message is longer than the limit of 8 MiB.";
    else if (size.depth > MCP_MAX_DEPTH)
        too_much = "The message is nested deeper than the limit of 128 levels.";
    else if (size.values > MCP_MAX_VALUES)
        too_much = "The message has more than the limit of 100,000 values.";
    if (too_much) {
        refuse(reply, revision, size.id, text + len, *code = MCP_INVALID_REQUEST, too_much);
        return NULL;
    }
    json_error_t error;
    json_t *message =
        json_loadb(text, len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &error);
    if (!message) {
        AUTO_FREE char *problem = describe(&error);
        enum json_error_code kind = json_error_code(&error);
        bool well_formed = kind == json_error_duplicate_key ||
                           kind == json_error_numeric_overflow ||
                           kind == json_error_null_byte_in_key || strstr(problem, "surrogate");
        refuse(reply, revision, well_formed ? size.id : NULL, text + len, *code = MCP_PARSE_ERROR,
               problem);
    }
    return message;
}
