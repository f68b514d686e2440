/* What the tools that run commands share. */
#pragma once

#include "tools/tools.h"

/* Runs the request as a job, and ends the call with its result or, in the background, its id. */
void run_tool_answer(struct mcp_call *call, struct tools *tools, struct call_request request);

/* What the tools declare alike. */
#define RUN_TOOL_TIMEOUT_PARAMETER                                                                 \
    {                                                                                              \
        .name = "timeout",                                                                         \
        .description = "Seconds it may run. Default: 300, or 3600 in the background.",             \
        .type = MCP_INTEGER, .min = 1, .max = TOOLS_MAX_TIMEOUT                                    \
    }
#define RUN_TOOL_BACKGROUND_PARAMETER                                                              \
    {                                                                                              \
        .name = "background",                                                                      \
        .description = "For work that may pass 30 seconds: returns a job for aws_cli_job.",        \
        .type = MCP_BOOLEAN                                                                        \
    }
#define RUN_TOOL_OUTPUT_SCHEMA(more)                                                               \
    "{\"type\":\"object\",\"required\":[\"status\",\"output\"],\"properties\":{"                   \
    "\"status\":{\"type\":\"string\"},\"output\":{\"type\":\"string\"},"                           \
    "\"stderr\":{\"type\":\"string\"},\"note\":{\"type\":\"string\"},"                             \
    "\"truncated\":{\"type\":\"boolean\"},\"total_bytes\":{\"type\":\"integer\"},"                 \
    "\"job\":{\"type\":\"string\"},\"outline\":{\"type\":\"string\"},"                             \
    "\"output_file\":{\"type\":\"string\"},\"call\":{\"type\":\"string\"}" more "}}"
#define RUN_TOOL_SCRIPT_OUTPUT_SCHEMA(more)                                                        \
    RUN_TOOL_OUTPUT_SCHEMA(                                                                        \
        ",\"failed_commands\":{\"type\":\"array\",\"items\":{\"type\":\"object\",\"properties\":{" \
        "\"command\":{\"type\":\"string\"},\"exit_code\":{\"type\":\"integer\"},"                  \
        "\"never_started\":{\"type\":\"boolean\"}}}}" more)
