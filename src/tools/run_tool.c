#include "tools/run_tool.h"

#include "tools/job_poll.h"

/* The first answer is due within two seconds. */
enum { FIRST_POLL_MS = 1600, JOB_TIMEOUT = 3600 };

static long default_timeout(const struct tools *tools, bool is_background)
{
    return is_background && tools->timeout_seconds < JOB_TIMEOUT ? JOB_TIMEOUT
                                                                 : tools->timeout_seconds;
}

void run_tool_answer(struct mcp_call *call, struct tools *tools, struct call_request request)
{
    bool is_task = mcp_tool_task_wish(call) == MCP_TASK_REQUIRED;
    request.is_background = is_task || mcp_tool_boolean(call, "background");
    request.timeout_seconds =
        mcp_tool_integer(call, "timeout", default_timeout(tools, request.is_background));
    struct job *job =
        jobs_start(tools->jobs, &request, mcp_call_client(call), tools_can_ask(tools, call));
    if (!job)
        mcp_tool_fail(call,
                      "The limit of 32 running jobs, for all clients together, is reached. Nothing "
                      "was run. Wait for one, or cancel one of your own with aws_cli_job.");
    else if (is_task)
        mcp_tool_become_task(call, job);
    else if (request.is_background)
        job_poll_start(call, tools, job, POLL_FIRST, FIRST_POLL_MS);
    else
        job_poll_start(call, tools, job, POLL_FOREGROUND, POLL_TO_THE_END);
}
