#include "tools/run_tool.h"

static void read_call(struct mcp_call *call, void *context)
{
    struct tools *tools = context;
    run_tool_answer(call, tools,
                    (struct call_request){.actor = tools->reader,
                                          .tool = read_tool.name,
                                          .text = mcp_tool_string(call, "script"),
                                          .kind = CALL_SCRIPT,
                                          .rehearses = mcp_tool_boolean(call, "rehearse")});
}

static const struct mcp_parameter read_parameters[] = {
    {.name = "script", .description = "One aws command, or a bash script.", .required = true},
    {.name = "rehearse",
     .description = "Try a script that makes changes. None is sent: you get a list of them, and a "
                    "plan for aws_cli_script.",
     .type = MCP_BOOLEAN},
    RUN_TOOL_TIMEOUT_PARAMETER,
    RUN_TOOL_BACKGROUND_PARAMETER,
    {0},
};

const struct mcp_tool read_tool = {
    .name = "aws_cli_read",
    .title = "Read from AWS",
    .description =
        "Look at AWS without changing it. Use this first, for anything that only lists, describes "
        "or gets. It runs bash, with pipes, loops, jq and any SDK. Examples:\n"
        "aws ec2 describe-instances --query 'Reservations[].Instances[].InstanceId'\n"
        "aws s3 cp s3://my-bucket/app.log - | grep ERROR | tail\n"
        "tofu plan -no-color\n"
        "The server refuses every request that would change something, hides or refuses secrets, "
        "and files can be written only in $TMPDIR. JSON comes back compact. Check failed_commands.",
    .parameters = read_parameters,
    .output_schema = RUN_TOOL_SCRIPT_OUTPUT_SCHEMA(
        ",\"changes\":{\"type\":\"string\"},\"plan\":{\"type\":\"string\"}"),
    .hints = MCP_READ_ONLY | MCP_OPEN_WORLD,
    .may_be_task = true,
    .call = read_call,
};
