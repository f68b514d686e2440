#include "audit/log_reader.h"
#include "base/mem.h"
#include "base/text.h"
#include "output/budget.h"
#include "tools/tools.h"

enum { MAX_CALLS = 50, ROOM_FOR_A_NOTE = 500, MAX_LISTED = 20 };
#define IS_OFF "There is no journal, because AWS_MCP_AUDIT_LOG is off."

static bool is_shown(const void *basis, const char *profile)
{
    return launch_basis_shows(basis, profile);
}

static struct history_filter filter_of(const struct tools *tools, const char *since)
{
    return (struct history_filter){since, is_shown, tools_basis(tools)};
}

/* Takes over the problem, which is no whole sentence. */
static void fail(struct mcp_call *call, char *problem)
{
    AUTO_FREE char *text = text_format("Nothing was done: %s.", problem);
    free(problem);
    mcp_tool_fail(call, text);
}

static char *find(struct mcp_call *call, const struct tools *tools, const char *start)
{
    if (!tools->run->journal) {
        mcp_tool_fail(call, IS_OFF);
        return NULL;
    }
    char *problem = NULL;
    char *id = history_find(tools->run->journal, filter_of(tools, NULL), start, &problem);
    if (!id)
        fail(call, problem);
    return id;
}

char *history_tool_find(struct mcp_call *call, const struct tools *tools, const char *start)
{
    char *id = find(call, tools, start);
    if (!id || history_shows_all(tools->run->journal, filter_of(tools, NULL), id))
        return id;
    free(id);
    fail(call, text_copy("that call also used a profile that AWS_MCP_PROFILES leaves out, so only "
                         "the user can undo it, with `aws-mcp undo`"));
    return NULL;
}

static void shorten_lists(json_t *entry)
{
    const char *name;
    json_t *list;
    json_object_foreach (entry, name, list) {
        size_t count = json_array_size(list);
        while (json_array_size(list) > MAX_LISTED)
            json_array_remove(list, json_array_size(list) - 1);
        if (count > MAX_LISTED)
            json_array_append_new(list, json_sprintf("and %zu more", count - MAX_LISTED));
    }
}

/* Takes over the result, and leaves in its list what a client will take. */
static void answer(struct mcp_call *call, json_t *result, const char *name, bool has_more)
{
    AUTO_JSON *all = json_incref(json_object_get(result, name));
    json_t *kept = json_array(), *entry;
    json_object_set_new(result, name, kept);
    size_t i, cost = ROOM_FOR_A_NOTE + budget_cost_of_json(result);
    json_array_foreach (all, i, entry) {
        if (cost + budget_cost_of_json(entry) > RESULT_MAX_BYTES)
            shorten_lists(entry);
        if ((cost += budget_cost_of_json(entry) + 1) > RESULT_MAX_BYTES)
            break;
        json_array_append(kept, entry);
    }
    if (has_more || json_array_size(kept) < json_array_size(all))
        json_object_set_new(result, "note",
                            json_sprintf("Only %zu are listed. The user can see all with `aws-mcp "
                                         "log --changes --json`.",
                                         json_array_size(kept)));
    mcp_tool_succeed(call, result);
}

static void show_call(struct mcp_call *call, const struct tools *tools, const char *start)
{
    AUTO_FREE char *id = find(call, tools, start);
    char *problem = NULL;
    json_t *one =
        id ? history_call(tools->run->journal, filter_of(tools, NULL), id, &problem) : NULL;
    if (one)
        answer(call, one, "details", false);
    else if (id)
        fail(call, problem);
}

static void list_calls(struct mcp_call *call, const struct tools *tools, const char *since)
{
    char *problem = NULL;
    AUTO_JSON *calls =
        history_calls(tools->run->journal, filter_of(tools, since), MAX_CALLS + 1, &problem);
    bool has_more = json_array_remove(calls, MAX_CALLS) == 0;
    if (problem)
        fail(call, problem);
    else
        answer(call, json_pack("{sO}", "calls", calls), "calls", has_more);
}

static void history_tool_call(struct mcp_call *call, void *context)
{
    const struct tools *tools = context;
    const char *since = mcp_tool_string(call, "since");
    AUTO_FREE char *moment = since ? log_reader_since(since) : NULL;
    if (since && !moment)
        mcp_tool_fail(call, "`since` takes " LOG_READER_SINCE_FORMS ".");
    else if (mcp_tool_string(call, "call"))
        show_call(call, tools, mcp_tool_string(call, "call"));
    else if (tools->run->journal)
        list_calls(call, tools, moment);
    else
        mcp_tool_fail(call, IS_OFF);
}

static const struct mcp_parameter history_parameters[] = {
    {.name = "since", .description = "Such as 2h, today or 2026-01-31."},
    {.name = "call", .description = "Gives each change of this one call."},
    {0},
};

const struct mcp_tool history_tool = {
    .name = "aws_cli_history",
    .title = "List the changes made in AWS",
    .description = "List the calls that changed something in AWS, newest first, and whether "
                   "aws_cli_undo can put that back. It covers all of this user's sessions.",
    .parameters = history_parameters,
    .output_schema = "{\"type\":\"object\",\"properties\":{\"calls\":{\"type\":\"array\"},"
                     "\"details\":{\"type\":\"array\"},\"note\":{\"type\":\"string\"}}}",
    .hints = MCP_READ_ONLY,
    .call = history_tool_call,
};
