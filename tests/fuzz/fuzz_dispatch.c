/* Each line is a message to a server whose calls end at once, wait to be cancelled, or become a
 * task. There is one task in each state, and its id is the state's number. */
#include "fuzz.h"

#include "mcp/server.h"
#include "tools/tools.h"

static const char *const task_ids[] = {"0", "1", "2", "3", "4", NULL};

static void *next_task(void *context, const char *client, const void *previous)
{
    const char *const *task = previous ? (const char *const *)previous + 1 : task_ids;
    return *task ? (void *)task : NULL;
}

static void *find_task(void *context, const char *client, const char *id)
{
    for (const char *const *task = task_ids; *task; task++)
        if (text_equal(*task, id))
            return (void *)task;
    return NULL;
}

static struct mcp_task_state describe_task(const void *task)
{
    static json_t *result, *choices;
    result = result ? result : json_object();
    choices = choices ? choices : json_pack("{ss ss}", "no", "No", "once", "Yes");
    const char *const *id = (const char *const *)task;
    enum mcp_task_status status = (enum mcp_task_status)(id - task_ids);
    return (struct mcp_task_state){
        .id = *id,
        .status = status,
        .message = text_copy("so far"),
        .created_at = "",
        .updated_at = "",
        .result = result,
        .failure = "failed",
        .question_id = status == MCP_TASK_ASKING ? "q" : NULL,
        .question = "May it?",
        .choices = choices,
    };
}

static void await_task(struct mcp_call *call, void *context, void *task)
{
    mcp_tool_succeed(call, json_object());
}

static void answer_task(void *task, const char *question_id, const char *answer)
{
    require(task == &task_ids[MCP_TASK_ASKING] && text_equal(question_id, "q"));
}

static void cancel_task(void *task)
{
    require(task == &task_ids[MCP_TASK_WORKING] || task == &task_ids[MCP_TASK_ASKING]);
}

static const struct mcp_tasks tasks = {find_task,  next_task,   describe_task,
                                       await_task, answer_task, cancel_task};

static void answer_or_wait(struct mcp_call *call, void *context)
{
    if (mcp_tool_task_wish(call) != MCP_TASK_UNWANTED)
        mcp_tool_become_task(call, (const void *)task_ids);
    else if (mcp_tool_integer(call, "timeout", 0) != 1)
        mcp_tool_succeed(call,
                         json_pack("{so}", "said", json_text(mcp_tool_string(call, "command"))));
}

static void read_resource(struct mcp_call *call, void *context, const char *variable)
{
    mcp_resource_succeed(call, json_pack("[o]", json_text(variable)));
}

static void complete(struct mcp_call *call, void *context, const char *argument)
{
    AUTO_STRV candidates = {0};
    strv_add(&candidates, argument);
    mcp_completion_succeed(call, &candidates);
}

static void check_reply(void *unanswered, const struct mcp_reply *reply)
{
    const struct buf *text = &reply->text;
    --*(int *)unanswered;
    AUTO_JSON *parsed = json_loadb(buf_text(text), text->len, JSON_ALLOW_NUL, NULL);
    require(!text->len || (parsed && !strchr(text->data, '\n')));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    static struct event_base *base;
    base = base ? base : event_base_new();
    struct mcp_tool tool = pipeline_tool;
    tool.call = answer_or_wait;
    struct mcp_resource resource = region_resource;
    resource.read = read_resource;
    const struct mcp_features features = {
        .name = "fuzz",
        .version = "1",
        .instructions = "",
        .tools = (const struct mcp_tool *const[]){&tool, NULL},
        .resources = (const struct mcp_resource *const[]){&resource, NULL},
        .prompts = prompts,
        .complete = complete,
        .tasks = &tasks,
    };
    struct mcp_server *server = mcp_server_new(base, &features, 2);
    struct mcp_headers headers = {.version = "2026-07-28", .method = "tools/call"};
    struct mcp_session *session = mcp_session_open(server, "fuzz");
    int unanswered = 0;
    for (size_t start = 0, len; start < size; start += len + 1) {
        const char *end = memchr(data + start, '\n', size - start);
        len = end ? (size_t)(end - data) - start : size - start;
        unanswered++;
        mcp_server_receive(session, size % 4 ? NULL : &headers, data + start, len,
                           (struct mcp_sink){.finish = check_reply, .arg = &unanswered});
        event_base_loop(base, EVLOOP_NONBLOCK);
    }
    mcp_session_release(session);
    mcp_server_free(server);
    require(unanswered == 0);
    return 0;
}
