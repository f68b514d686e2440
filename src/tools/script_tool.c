#include "base/os.h"
#include "tools/run_tool.h"

static void script_call(struct mcp_call *call, void *tools)
{
    run_tool_answer(call, tools,
                    (struct call_request){.tool = script_tool.name,
                                          .text = mcp_tool_string(call, "script"),
                                          .plan = mcp_tool_string(call, "plan"),
                                          .kind = CALL_SCRIPT});
}

static const struct mcp_parameter script_parameters[] = {
    {.name = "script", .description = "The bash script.", .required = true},
    {.name = "plan",
     .description = "From a rehearsal of this script. The user is asked once, for all of it."},
    RUN_TOOL_TIMEOUT_PARAMETER,
    RUN_TOOL_BACKGROUND_PARAMETER,
    {0},
};

const struct mcp_tool script_tool = {
    .name = "aws_cli_script",
    .title = "Run a bash script that uses the AWS CLI",
    .description =
        "Run a bash script, to do a job of many aws commands in one call. Example:\n"
        "for b in $(aws s3api list-buckets --query 'Buckets[].Name' --output text); do\n"
        "  echo \"$b $(aws s3api get-bucket-versioning --bucket \"$b\" --output text)\"\n"
        "done\n"
        "Here-documents, redirects and xargs -P work, and files stay in the workspace. To switch "
        "identity, export AWS_PROFILE, or keys from an assumed role. Terraform, the CDK, boto3 "
        "and other SDKs, where installed, reach AWS with no set-up. The result follows "
        "bash's exit status, so start with set -euo pipefail to stop at an error, and check "
        "failed_commands. " OS_SHELL_AND_TOOLS,
    .parameters = script_parameters,
    .output_schema = RUN_TOOL_SCRIPT_OUTPUT_SCHEMA(""),
    .hints = MCP_DESTRUCTIVE | MCP_OPEN_WORLD,
    .may_be_task = true,
    .call = script_call,
};
