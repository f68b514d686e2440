/* Tasks: a tool's call is answered with an id, and the client comes back for the result.
 *
 * In revision 2025-11-25 the client asks for a task with the call. tasks/get gives its status, and
 * tasks/result waits for its end and carries its questions.
 *
 * In the stateless revision they are an extension, and the server chooses. No request waits:
 * tasks/get also has the result or the open question, and tasks/update brings the answer. */
#include "base/text.h"
#include "mcp/internal.h"

#define EXTENSION "io.modelcontextprotocol/tasks"

static json_t *extension_capability(void)
{
    return json_pack("{s{s{}}}", "extensions", EXTENSION);
}

bool mcp_call_has_tasks(const struct mcp_call *call)
{
    return call->revision->has_tasks && call->server->features->tasks;
}

json_t *mcp_tasks_capabilities(const struct mcp_call *call)
{
    if (!mcp_call_has_tasks(call))
        return json_object();
    return call->revision->stateless ? extension_capability()
                                     : json_pack("{s{s{} s{} s{s{s{}}}}}", "tasks", "list",
                                                 "cancel", "requests", "tools", "call");
}

static bool declares_extension(const struct mcp_call *call)
{
    const json_t *extensions = json_object_get(mcp_call_declared_capabilities(call), "extensions");
    return json_is_object(json_object_get(extensions, EXTENSION));
}

enum mcp_task_wish mcp_tool_task_wish(const struct mcp_call *call)
{
    if (!mcp_call_has_tasks(call) || call->task_id)
        return MCP_TASK_UNWANTED;
    if (call->revision->stateless)
        return declares_extension(call) ? MCP_TASK_ALLOWED : MCP_TASK_UNWANTED;
    return json_is_object(json_object_get(call->params, "task")) ? MCP_TASK_REQUIRED
                                                                 : MCP_TASK_UNWANTED;
}

void mcp_tasks_mark(const struct mcp_call *call, json_t *object)
{
    if (call->task_id)
        json_object_set_new(
            object, "_meta",
            json_pack("{s{ss}}", "io.modelcontextprotocol/related-task", "taskId", call->task_id));
}

/* Its message is left out. */
static struct mcp_task_state state_of(const struct mcp_call *call, const void *task)
{
    struct mcp_task_state state = call->server->features->tasks->describe(task);
    free(state.message);
    state.message = NULL;
    return state;
}

static const char *status_name(const struct mcp_call *call, enum mcp_task_status status)
{
    static const char *const names[] = {
        [MCP_TASK_WORKING] = "working",     [MCP_TASK_ASKING] = "input_required",
        [MCP_TASK_SUCCEEDED] = "completed", [MCP_TASK_FAILED] = "failed",
        [MCP_TASK_CANCELLED] = "cancelled",
    };
    /* The extension keeps "failed" for errors of the protocol. */
    return status == MCP_TASK_FAILED && call->revision->stateless ? "completed" : names[status];
}

/* With no time to live: a task stays until newer ones push it out. */
static json_t *summary_of(const struct mcp_call *call, const void *task)
{
    struct mcp_task_state state = call->server->features->tasks->describe(task);
    AUTO_FREE char *message = state.message;
    bool is_extension = call->revision->stateless;
    return json_pack("{ss ss ss* ss ss sn si}", "taskId", state.id, "status",
                     status_name(call, state.status), "statusMessage", message, "createdAt",
                     state.created_at, "lastUpdatedAt", state.updated_at,
                     is_extension ? "ttlMs" : "ttl",
                     is_extension ? "pollIntervalMs" : "pollInterval", state.poll_ms);
}

void mcp_tool_become_task(struct mcp_call *call, const void *task)
{
    json_t *summary = summary_of(call, task);
    call->result_type = "task";
    mcp_call_reply(call, call->revision->stateless ? summary : json_pack("{so}", "task", summary));
}

/* The task that the request names. If there is none, it ends the call and returns NULL. */
static void *named_task(struct mcp_call *call)
{
    const struct mcp_features *features = call->server->features;
    if (call->revision->stateless && !declares_extension(call)) {
        mcp_call_error(call, MCP_MISSING_CAPABILITY,
                       json_pack("{so}", "requiredCapabilities", extension_capability()),
                       "The client has to declare the extension " EXTENSION ".");
        return NULL;
    }
    void *task = features->tasks->find(features->context, mcp_call_client(call),
                                       json_text_at(call->params, "taskId"));
    if (!task)
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL,
                       "This client has no task with that taskId, or it is no longer kept.");
    return task;
}

static void add_details(json_t *summary, const struct mcp_task_state *state)
{
    if (state->status == MCP_TASK_ASKING)
        json_object_set_new(summary, "inputRequests",
                            json_pack("{so}", state->question_id,
                                      mcp_question_form(state->question, state->choices)));
    else if (state->status == MCP_TASK_SUCCEEDED)
        json_object_set_new(summary, "result", mcp_tool_success(json_incref(state->result)));
    else if (state->status == MCP_TASK_FAILED)
        json_object_set_new(summary, "result", mcp_tool_failure(state->failure));
}

void mcp_tasks_get(struct mcp_call *call)
{
    const void *task = named_task(call);
    if (!task)
        return;
    json_t *summary = summary_of(call, task);
    struct mcp_task_state state = state_of(call, task);
    if (call->revision->stateless)
        add_details(summary, &state);
    mcp_call_reply(call, summary);
}

void mcp_tasks_list(struct mcp_call *call)
{
    const struct mcp_features *features = call->server->features;
    json_t *listed = json_array();
    for (const void *task = NULL;
         (task = features->tasks->next(features->context, mcp_call_client(call), task));)
        json_array_append_new(listed, summary_of(call, task));
    mcp_call_reply(call, json_pack("{so}", "tasks", listed));
}

void mcp_tasks_result(struct mcp_call *call)
{
    const struct mcp_features *features = call->server->features;
    void *task = named_task(call);
    if (!task)
        return;
    call->task_id = text_copy(state_of(call, task).id);
    features->tasks->await(call, features->context, task);
}

/* An answer to any other question than the open one is passed over. */
void mcp_tasks_update(struct mcp_call *call)
{
    void *task = named_task(call);
    if (!task)
        return;
    struct mcp_task_state state = state_of(call, task);
    const json_t *answers = json_object_get(call->params, "inputResponses");
    const json_t *answer = state.question_id ? json_object_get(answers, state.question_id) : NULL;
    if (answer)
        call->server->features->tasks->answer(task, state.question_id,
                                              mcp_answer_in(answer, state.choices));
    mcp_call_reply(call, json_object());
}

void mcp_tasks_cancel(struct mcp_call *call)
{
    void *task = named_task(call);
    if (!task)
        return;
    enum mcp_task_status status = state_of(call, task).status;
    bool is_running = status == MCP_TASK_WORKING || status == MCP_TASK_ASKING;
    if (is_running)
        call->server->features->tasks->cancel(task);
    if (call->revision->stateless)
        mcp_call_reply(call, json_object());
    else if (is_running)
        mcp_call_reply(call, summary_of(call, task));
    else
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL, "The task has already ended as %s.",
                       status_name(call, status));
}
