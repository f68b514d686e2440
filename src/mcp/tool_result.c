/* The form of a tool's result, whether it answers the call or is fetched from a task. */
#include "mcp/internal.h"

static json_t *text_result(const char *text, bool is_error)
{
    return json_pack("{s[{ss so}] sb}", "content", "type", "text", "text", json_text(text),
                     "isError", is_error);
}

json_t *mcp_tool_success(json_t *structured)
{
    AUTO_BUF text = {0};
    json_write(&text, structured);
    json_t *result = text_result(buf_text(&text), false);
    json_object_set_new(result, "structuredContent", structured);
    return result;
}

json_t *mcp_tool_failure(const char *text)
{
    return text_result(text, true);
}
