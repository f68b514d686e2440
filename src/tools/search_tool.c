#include "base/mem.h"
#include "base/text.h"
#include "search/ranking.h"
#include "tools/tools.h"

enum { DEFAULT_LIMIT = 8, MAX_LIMIT = 100 };

struct search_call {
    struct mcp_call *call;
    struct tools *tools;
    struct index_waiter waiter;
    bool rebuilt;
};

static void on_index(void *arg, sqlite3 *db, const char *problem)
{
    struct search_call *search = arg;
    struct mcp_call *call = search->call;
    size_t limit = (size_t)mcp_tool_integer(call, "limit", DEFAULT_LIMIT);
    json_t *matches = db ? ranking_search(db, mcp_tool_string(call, "query"), limit) : NULL;
    if (db && !matches && !search->rebuilt) {
        search->rebuilt = true;
        index_discard(search->tools->index);
        index_await(search->tools->index, &search->waiter);
        return;
    }
    free(search);
    if (matches)
        mcp_tool_succeed(call, json_pack("{so}", "matches", matches));
    else
        mcp_tool_fail(call, problem ? problem : "The search index cannot be read.");
}

static void on_cancel(void *arg)
{
    struct search_call *search = arg;
    index_withdraw(&search->waiter);
    free(search);
}

static char *describe_progress(void *unused)
{
    return text_copy("indexing the commands of this AWS CLI, which is done once");
}

static void search_call(struct mcp_call *call, void *tools)
{
    struct search_call *search = mem_alloc(sizeof *search);
    *search = (struct search_call){
        .call = call, .tools = tools, .waiter = {.ready = on_index, .arg = search}};
    mcp_call_on_progress(call, describe_progress, NULL);
    mcp_call_on_cancel(call, on_cancel, search);
    index_await(search->tools->index, &search->waiter);
}

static const struct mcp_parameter search_parameters[] = {
    {.name = "query", .description = "The task, in a few English words.", .required = true},
    {.name = "limit",
     .description = "How many matches. Default: 8.",
     .type = MCP_INTEGER,
     .min = 1,
     .max = MAX_LIMIT},
    {0},
};

const struct mcp_tool search_tool = {
    .name = "aws_cli_search",
    .title = "Find an AWS CLI command",
    .description = "Find the AWS CLI command for a task, such as \"copy a disk snapshot to another "
                   "region\". Offline, from the installed CLI; best match first. `access` is read, "
                   "secret or write.",
    .parameters = search_parameters,
    .output_schema = "{\"type\":\"object\",\"required\":[\"matches\"],\"properties\":{\"matches\":{"
                     "\"type\":\"array\",\"items\":{\"type\":\"object\",\"properties\":{"
                     "\"command\":{\"type\":\"string\"},\"summary\":{\"type\":\"string\"},"
                     "\"access\":{\"type\":\"string\"}}}}}}",
    .hints = MCP_READ_ONLY,
    .call = search_call,
};
