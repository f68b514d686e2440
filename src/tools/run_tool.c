#include "tools/run_tool.h"

#include "base/mem.h"

static void on_started(void *call)
{
    mcp_call_set_status(call, "running");
}

static void on_done(void *call, const struct result *result)
{
    if (result->succeeded) {
        mcp_tool_succeed(call, result_to_json(result));
        return;
    }
    AUTO_FREE char *text = result_remarks(result, true);
    mcp_tool_fail(call, text);
}

static void on_refused(void *call, const char *problem)
{
    mcp_tool_fail(call, problem);
}

static void on_answer(void *consent, enum mcp_answer answer)
{
    static const enum consent_answer meanings[] = {
        [MCP_DISMISSED] = CONSENT_DISMISSED,
        [MCP_DECLINED] = CONSENT_NO,
        [MCP_ACCEPTED] = CONSENT_YES,
        [MCP_ACCEPTED_WITH_CHOICE] = CONSENT_YES_TO_ALL,
    };
    consent_answer(consent, meanings[answer]);
}

static bool ask(void *call, struct consent *consent, const char *text, const char *choice)
{
    return mcp_call_ask(call, text, choice, on_answer, consent);
}

static void withdraw(void *call)
{
    mcp_call_withdraw_question(call);
}

void run_tool_answer(struct mcp_call *call, struct tools *tools, struct call_request request)
{
    request.timeout_seconds = mcp_tool_integer(call, "timeout", tools->timeout_seconds);
    request.asker = (struct consent_asker){ask, withdraw, call};
    struct call_watcher watcher = {
        .started = on_started, .done = on_done, .refused = on_refused, .arg = call};
    mcp_call_set_status(call, "waiting for earlier calls to finish");
    mcp_call_on_cancel(call, registry_cancel, registry_submit(tools->registry, &request, watcher));
}
