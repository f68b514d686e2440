/* tools/list and tools/call. */
#include <string.h>

#include "base/text.h"
#include "mcp/internal.h"

static json_t *input_schema(const struct mcp_tool *tool)
{
    json_t *properties = json_object(), *required = json_array();
    for (const struct mcp_parameter *parameter = tool->parameters; parameter->name; parameter++) {
        json_t *schema =
            parameter->type != MCP_INTEGER
                ? json_pack("{ss}", "type", parameter->type == MCP_STRING ? "string" : "boolean")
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
    json_t *execution = tool->may_be_task ? json_pack("{ss}", "taskSupport", "optional") : NULL;
    return json_pack("{ss ss ss so so so so*}", "name", tool->name, "title", tool->title,
                     "description", tool->description, "inputSchema", input_schema(tool),
                     "outputSchema", json_loads(tool->output_schema, 0, NULL), "annotations",
                     annotations, "execution", execution);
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

/* Likewise true and "true". */
static json_t *as_boolean(const json_t *value)
{
    const char *text = json_string_value(value);
    if (json_is_true(value) || text_equal(text, "true"))
        return json_true();
    return json_is_false(value) || text_equal(text, "false") ? json_false() : NULL;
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
    if (parameter->type == MCP_BOOLEAN)
        return json_object_set_new(arguments, name, as_boolean(value)) == 0
                   ? NULL
                   : text_format("`%s` must be true or false.", name);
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
    if (!tool->may_be_task && mcp_tool_task_wish(call) == MCP_TASK_REQUIRED) {
        mcp_call_error(call, MCP_METHOD_NOT_FOUND, NULL, "%s cannot be called as a task.",
                       tool->name);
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

bool mcp_tool_boolean(const struct mcp_call *call, const char *name)
{
    return json_is_true(json_object_get(arguments_of(call), name));
}

static void reply(struct mcp_call *call, json_t *result)
{
    mcp_tasks_mark(call, result);
    mcp_call_reply(call, result);
}

void mcp_tool_succeed(struct mcp_call *call, json_t *result)
{
    reply(call, mcp_tool_success(result));
}

void mcp_tool_fail(struct mcp_call *call, const char *text)
{
    /* A client that demands a task takes nothing else for a result. */
    if (mcp_tool_task_wish(call) == MCP_TASK_REQUIRED)
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL, "%s", text);
    else
        reply(call, mcp_tool_failure(text));
}
