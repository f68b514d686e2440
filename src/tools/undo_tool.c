#include "base/mem.h"
#include "tools/run_tool.h"

static void undo_call(struct mcp_call *call, void *context)
{
    struct tools *tools = context;
    AUTO_FREE char *id = history_tool_find(call, tools, mcp_tool_string(call, "call"));
    if (id)
        run_tool_answer(call, tools,
                        (struct call_request){.tool = undo_tool.name,
                                              .text = id,
                                              .kind = CALL_UNDO,
                                              .shows_undo = tools_can_ask(tools, call)});
}

static const struct mcp_parameter undo_parameters[] = {
    {.name = "call", .description = "From a result, or from aws_cli_history.", .required = true},
    RUN_TOOL_TIMEOUT_PARAMETER,
    RUN_TOOL_BACKGROUND_PARAMETER,
    {0},
};

const struct mcp_tool undo_tool = {
    .name = "aws_cli_undo",
    .title = "Undo the changes of a call",
    .description =
        "Put back what one call changed in AWS, from the state saved before it. It leaves what was "
        "changed again since, and fails if anything is not put back: tell the user what. Undo "
        "several calls newest first. It can be run again, and its own call can be undone.",
    .parameters = undo_parameters,
    .output_schema = RUN_TOOL_OUTPUT_SCHEMA(""),
    .hints = MCP_DESTRUCTIVE | MCP_OPEN_WORLD,
    .may_be_task = true,
    .call = undo_call,
};
