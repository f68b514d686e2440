#include "tools/run_tool.h"

#include "base/mem.h"

static void end_call(void *call, const struct report *report)
{
    if (report->succeeded) {
        mcp_tool_succeed(call, report_result(report));
        return;
    }
    AUTO_FREE char *text = report_remarks(report, true);
    mcp_tool_fail(call, text);
}

void run_tool_answer(struct mcp_call *call, struct tools *tools, struct runner_request request)
{
    request.timeout_seconds = mcp_tool_integer(call, "timeout", tools->timeout_seconds);
    request.done = end_call;
    request.arg = call;
    AUTO_FREE char *problem = NULL;
    struct runner *runner = runner_start(&tools->run, &request, &problem);
    if (runner)
        mcp_call_on_cancel(call, runner_cancel, runner);
    else
        mcp_tool_fail(call, problem);
}
