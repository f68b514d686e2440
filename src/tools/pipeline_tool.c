#include "tools/run_tool.h"

static void pipeline_call(struct mcp_call *call, void *tools)
{
    run_tool_answer(call, tools,
                    (struct call_request){.kind = CALL_PIPELINE,
                                          .tool = pipeline_tool.name,
                                          .text = mcp_tool_string(call, "command")});
}

static const struct mcp_parameter pipeline_parameters[] = {
    {.name = "command", .description = "One command line, quoted as in bash.", .required = true},
    RUN_TOOL_TIMEOUT_PARAMETER,
    RUN_TOOL_BACKGROUND_PARAMETER,
    {0},
};

const struct mcp_tool pipeline_tool = {
    .name = "aws_cli_pipeline",
    .title = "Run an AWS CLI command",
    .description =
        "Run one AWS CLI command, piped through other programs if you like. Examples:\n"
        "aws s3 ls s3://my-bucket --recursive | sort -k3 -n | tail -5\n"
        "aws ec2 describe-instances --region eu-west-1 --query "
        "'Reservations[].Instances[].InstanceId'\n"
        "aws iam list-roles | jq -r '.Roles[].RoleName'\n"
        "It fails if any stage fails. No shell runs: for &&, ;, loops, $VAR, $(...), < or > use "
        "aws_cli_script. Long or binary output is kept in output_file for later calls.",
    .parameters = pipeline_parameters,
    .output_schema = RUN_TOOL_OUTPUT_SCHEMA(""),
    .hints = MCP_DESTRUCTIVE | MCP_OPEN_WORLD,
    .may_be_task = true,
    .call = pipeline_call,
};
