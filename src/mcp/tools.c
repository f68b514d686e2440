/* tools/list and tools/call. */
#include <string.h>

#include "base/text.h"
#include "mcp/internal.h"

static json_t *input_schema(const struct mcp_tool *tool)
{
    json_t *properties = json_object(), *required = json_array();
    for (const struct mcp_parameter *parameter = tool->parameters; parameter->name; parameter++) {
        json_t *schema =
            parameter->type == MCP_STRING
                ? json_pack("{ss}", "type", "string")
                : json_pack("{ss sI sI}", "type", "integer", "minimum", (json_int_t)parameter->min,
                            "maximum", (json_int_t)parameter->max);
        json_object_set_new(schema, "description", json_string(parameter->description));
        json_object_set_new(properties, parameter->name, schema);
        if (parameter->required)
            json_array_append_new(required, json_string(parameter->name));
    }
    return json_pack("{ss so so}", "type", "object", "properties", properties, "required",
                     required);
}

static json_t *describe(const struct mcp_tool *tool)
{
    json_t *annotations =
        json_pack("{ss sb sb sb}", "title", tool->title, "readOnlyHint",
                  tool->hints & MCP_READ_ONLY, "destructiveHint", tool->hints & MCP_DESTRUCTIVE,
                  "openWorldHint", tool->hints & MCP_OPEN_WORLD);
    return json_pack("{ss ss ss so so so}", "name", tool->name, "title", tool->title, "description",
                     tool->description, "inputSchema", input_schema(tool), "outputSchema",
                     json_loads(tool->output_schema, 0, NULL), "annotations", annotations);
}

void mcp_tools_list(struct mcp_call *call)
{
    struct buf *list = &call->server->tool_list;
    if (!list->len) {
        AUTO_JSON *tools = json_array();
        for (const struct mcp_tool *const *tool = call->server->features->tools; *tool; tool++)
            json_array_append_new(tools, describe(*tool));
        buf_add_text(list, "\"tools\":");
        json_write(list, tools);
    }
    mcp_call_reply_members(call, list->data, list->len);
}

static json_t *arguments_of(const struct mcp_call *call)
{
    return json_object_get(call->params, "arguments");
}

static bool is_left_out(const json_t *value, const struct mcp_parameter *parameter)
{
    const char *text = json_string_value(value);
    return !value || json_is_null(value) ||
           (!parameter->required && text && text_is_one_of(text, WORDS("", "null")));
}

/* Models write 30, 30.0 and "30" alike. */
static json_t *as_integer(const json_t *value, const struct mcp_parameter *parameter)
{
    AUTO_JSON *parsed =
        json_is_string(value)
            ? json_loadb(json_string_value(value), json_string_length(value), JSON_DECODE_ANY, NULL)
            : NULL;
    value = parsed ? parsed : value;
    double number = json_number_value(value);
    bool fits = json_is_number(value) && number >= (double)parameter->min &&
                number <= (double)parameter->max && number == (double)(long)number;
    return fits ? json_integer((long)number) : NULL;
}

/* Leaves the argument in its plain form. Returns NULL, or an allocated message. */
static char *check_argument(json_t *arguments, const struct mcp_parameter *parameter)
{
    const char *name = parameter->name;
    const json_t *value = json_object_get(arguments, name);
    if (is_left_out(value, parameter)) {
        json_object_del(arguments, name);
        return parameter->required ? text_format("The argument `%s` is required.", name) : NULL;
    }
    if (parameter->type == MCP_INTEGER)
        return json_object_set_new(arguments, name, as_integer(value, parameter)) == 0
                   ? NULL
                   : text_format("`%s` must be a whole number from %ld to %ld.", name,
                                 parameter->min, parameter->max);
    if (!json_is_string(value))
        return text_format("`%s` must be a string.", name);
    return json_text_at(arguments, name) ? NULL : text_format("`%s` holds a NUL character.", name);
}

/* An unknown argument is refused: with `profile` ignored, a command would hit the wrong account. */
static char *check_arguments(json_t *arguments, const struct mcp_tool *tool)
{
    AUTO_STRV known = {0};
    for (const struct mcp_parameter *parameter = tool->parameters; parameter->name; parameter++)
        strv_add(&known, parameter->name);
    AUTO_FREE char *names = strv_join(&known, ", ");
    if (arguments && !json_is_object(arguments) && !json_is_null(arguments))
        return text_format("The arguments must be an object with: %s.", names);
    const char *name;
    json_t *value;
    json_object_foreach (arguments, name, value)
        if (!strv_has(&known, name) && !json_is_null(value))
            return text_format("%s has no argument `%.100s`. It takes: %s.", tool->name, name,
                               names);
    char *problem = NULL;
    for (const struct mcp_parameter *at = tool->parameters; at->name && !problem; at++)
        problem = check_argument(arguments, at);
    return problem;
}

static const struct mcp_tool *tool_of(const struct mcp_call *call)
{
    const struct mcp_tool *const *tool = call->server->features->tools;
    while (*tool && !text_equal((*tool)->name, json_text_at(call->params, "name")))
        tool++;
    return *tool;
}

void mcp_tools_call(struct mcp_call *call)
{
    const struct mcp_tool *tool = tool_of(call);
    if (!tool) {
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL, "Unknown tool: %s",
                       json_text_or_empty(call->params, "name"));
        return;
    }
    AUTO_FREE char *problem = check_arguments(arguments_of(call), tool);
    if (problem)
        mcp_tool_fail(call, problem);
    else if (call->revision->stateless && json_object_get(call->params, "requestState") &&
             !json_is_null(json_object_get(call->params, "requestState")))
        mcp_question_resume(call);
    else
        tool->call(call, call->server->features->context);
}

const char *mcp_tool_string(const struct mcp_call *call, const char *name)
{
    return json_text_at(arguments_of(call), name);
}

long mcp_tool_integer(const struct mcp_call *call, const char *name, long otherwise)
{
    const json_t *value = json_object_get(arguments_of(call), name);
    return value ? (long)json_integer_value(value) : otherwise;
}

static json_t *text_result(const char *text, bool is_error)
{
    return json_pack("{s[{ss so}] sb}", "content", "type", "text", "text", json_text(text),
                     "isError", is_error);
}

void mcp_tool_succeed(struct mcp_call *call, json_t *result)
{
    AUTO_BUF text = {0};
    json_write(&text, result);
    json_t *reply = text_result(buf_text(&text), false);
    json_object_set_new(reply, "structuredContent", result);
    mcp_call_reply(call, reply);
}

void mcp_tool_fail(struct mcp_call *call, const char *text)
{
    mcp_call_reply(call, text_result(text, true));
}
