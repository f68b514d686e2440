/* Takes messages apart, and hands each request to its method. */
#include "mcp/server.h"

#include "base/text.h"
#include "mcp/internal.h"

enum { MAX_BATCH = 1024, MAX_HELD_BYTES = 256 * MIB, HOUR_MS = 3600000, NOT_CACHED = -1 };
enum era { WITH_HANDSHAKE = 1, STATELESS = 2, ALWAYS = 3 };
/* Only a SLOW method may answer later. A LIST is quick, and the protocol lets it have pages. */
enum method_kind { QUICK, LIST, SLOW };

static json_t *introduction(const struct mcp_call *call)
{
    json_t *capabilities =
        json_pack("{s{} s{} s{} s{}}", "tools", "resources", "prompts", "completions");
    json_object_update_new(capabilities, mcp_tasks_capabilities(call));
    return json_pack("{so so}", "capabilities", capabilities, "instructions",
                     json_text(call->server->features->instructions));
}

static void initialize(struct mcp_call *call)
{
    const struct mcp_features *features = call->server->features;
    if (!json_text_at(call->params, "protocolVersion")) {
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL, "protocolVersion must be a string.");
        return;
    }
    json_t *result = json_pack("{ss s{ss ss}}", "protocolVersion", call->revision->name,
                               "serverInfo", "name", features->name, "version", features->version);
    json_object_update_new(result, introduction(call));
    mcp_call_reply(call, result);
}

static void discover(struct mcp_call *call)
{
    json_t *result = introduction(call);
    json_object_set_new(result, "supportedVersions", mcp_revision_names());
    mcp_call_reply(call, result);
}

static void ping(struct mcp_call *call)
{
    mcp_call_reply(call, json_object());
}

static const struct method {
    const char *name;
    void (*handle)(struct mcp_call *call);
    enum era era;
    long cache_ms;
    enum method_kind kind;
} methods[] = {
    {"tools/call", mcp_tools_call, ALWAYS, NOT_CACHED, SLOW},
    {"tools/list", mcp_tools_list, ALWAYS, HOUR_MS, LIST},
    {"tasks/get", mcp_tasks_get, ALWAYS, NOT_CACHED, QUICK},
    {"tasks/cancel", mcp_tasks_cancel, ALWAYS, NOT_CACHED, QUICK},
    {"tasks/list", mcp_tasks_list, WITH_HANDSHAKE, NOT_CACHED, LIST},
    {"tasks/result", mcp_tasks_result, WITH_HANDSHAKE, NOT_CACHED, SLOW},
    {"tasks/update", mcp_tasks_update, STATELESS, NOT_CACHED, QUICK},
    {"resources/list", mcp_resources_list, ALWAYS, HOUR_MS, LIST},
    {"resources/templates/list", mcp_resources_list_templates, ALWAYS, HOUR_MS, LIST},
    {"resources/read", mcp_resources_read, ALWAYS, 0, SLOW},
    {"prompts/list", mcp_prompts_list, ALWAYS, HOUR_MS, LIST},
    {"prompts/get", mcp_prompts_get, ALWAYS, NOT_CACHED, QUICK},
    {"completion/complete", mcp_complete, ALWAYS, NOT_CACHED, SLOW},
    {"initialize", initialize, WITH_HANDSHAKE, NOT_CACHED, QUICK},
    {"ping", ping, WITH_HANDSHAKE, NOT_CACHED, QUICK},
    {"server/discover", discover, STATELESS, 0, QUICK},
};

static const struct method *find_method(const char *name, const struct mcp_call *call)
{
    const struct mcp_revision *revision = call->revision;
    if (text_starts(name, "tasks/") && !mcp_call_has_tasks(call))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (text_equal(methods[i].name, name) &&
            (methods[i].era & (revision->stateless ? STATELESS : WITH_HANDSHAKE)))
            return &methods[i];
    return NULL;
}

/* Every list fits on one page, so no cursor was ever handed out. Null and "" count as none, since
 * a client that writes out its unset fields sends those for the first page. */
static bool has_cursor(const struct mcp_call *call)
{
    const json_t *cursor = json_object_get(call->params, "cursor");
    return cursor && !json_is_null(cursor) && !text_equal(json_text_at(call->params, "cursor"), "");
}

static void dispatch(struct mcp_call *call, const char *name)
{
    const struct mcp_server *server = call->server;
    const struct method *method = find_method(name, call);
    int busy = call->revision->stateless ? MCP_BUSY : MCP_LEGACY_BUSY;
    if (!method) {
        mcp_call_error(call, MCP_METHOD_NOT_FOUND, NULL, "Method not found: %s", name);
    } else if (call->params && !json_is_object(call->params) && !json_is_null(call->params)) {
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL, "params must be an object.");
    } else if (method->kind == LIST && has_cursor(call)) {
        mcp_call_error(call, MCP_INVALID_PARAMS, NULL,
                       "Invalid cursor: this list has only one page.");
    } else if (method->kind == SLOW &&
               server->call_count + server->parked_count > server->max_calls + MCP_MAX_WAITING) {
        mcp_call_error(call, busy, NULL, "The limit of 1,024 waiting calls is reached.");
    } else if (method->kind == SLOW && server->held_bytes > MAX_HELD_BYTES) {
        mcp_call_error(call, busy, NULL, "The unanswered calls pass the limit of 256 MiB.");
    } else {
        call->cache_ms = method->cache_ms;
        if (method->kind == SLOW)
            mcp_call_start_progress(call);
        method->handle(call);
    }
}

static void refuse(struct mcp_exchange *exchange, const json_t *message, const char *why)
{
    const json_t *id = json_object_get(message, "id");
    exchange->reply.error = MCP_INVALID_REQUEST;
    mcp_message_error(mcp_exchange_next_reply(exchange),
                      mcp_revision_of(exchange->session, message),
                      mcp_message_is_id(id) ? id : NULL, exchange->reply.error, why, NULL);
}

static void take_notification(const struct mcp_session *session, const json_t *message)
{
    if (!text_equal(json_text_at(message, "method"), "notifications/cancelled"))
        return;
    const json_t *id = json_object_get(json_object_get(message, "params"), "requestId");
    struct mcp_call *call = mcp_session_find_call(session, id);
    if (call)
        mcp_call_cancel(call);
}

static void take_message(struct mcp_exchange *exchange, const struct mcp_headers *headers,
                         const json_t *message)
{
    const json_t *id = json_object_get(message, "id");
    const char *method = json_text_at(message, "method");
    if (!text_equal(json_text_at(message, "jsonrpc"), "2.0")) {
        refuse(exchange, message, "A message must be an object with \"jsonrpc\": \"2.0\".");
    } else if (!method) {
        if (json_object_get(message, "result") || json_object_get(message, "error"))
            mcp_question_take_response(exchange->session, message);
        else
            refuse(exchange, message, "method must be a string.");
    } else if (!id) {
        take_notification(exchange->session, message);
    } else if (!mcp_message_is_id(id)) {
        refuse(exchange, message, "id must be an integer, or a string of at most 1,024 bytes.");
    } else if (mcp_session_find_call(exchange->session, id)) {
        refuse(exchange, message, "A request with this id is still unanswered.");
    } else if (exchange->is_batch && text_equal(method, "initialize")) {
        refuse(exchange, message, "initialize cannot be part of a batch.");
    } else {
        struct mcp_call *call = mcp_call_new(exchange, message);
        if (mcp_admit(call, headers, method))
            dispatch(call, method);
    }
}

static void take_batch(struct mcp_exchange *exchange, const struct mcp_headers *headers,
                       const json_t *batch)
{
    size_t count = json_array_size(batch);
    const struct mcp_revision *revision = exchange->session->revision;
    if (revision && !revision->has_batches) {
        refuse(exchange, batch, "Only revision 2025-03-26 has batches.");
    } else if (!count || count > MAX_BATCH) {
        refuse(exchange, batch, "A batch must have from 1 to 1,024 messages.");
    } else {
        exchange->is_batch = true;
        for (size_t i = 0; i < count; i++)
            take_message(exchange, headers, json_array_get(batch, i));
    }
}

struct mcp_exchange *mcp_server_receive(struct mcp_session *session,
                                        const struct mcp_headers *headers, const char *text,
                                        size_t len, struct mcp_sink sink)
{
    /* Another replica would know nothing of earlier messages, so only the header may count. */
    if (headers)
        session->revision = mcp_revision_named(headers->version);
    struct mcp_exchange *exchange = mem_alloc(sizeof *exchange);
    *exchange = (struct mcp_exchange){
        .session = mcp_session_retain(session),
        .sink = sink,
        .unfinished = 1,
        .held_bytes = len,
    };
    session->server->held_bytes += len;
    struct mcp_reply *reply = &exchange->reply;
    AUTO_JSON *message =
        mcp_message_parse(text, len, session->revision, &reply->text, &reply->error);
    if (json_is_array(message))
        take_batch(exchange, headers, message);
    else if (message)
        take_message(exchange, headers, message);
    reply->revision = session->revision;
    return mcp_exchange_release(exchange) ? NULL : exchange;
}

void mcp_exchange_abandon(struct mcp_exchange *exchange)
{
    exchange->sink = (struct mcp_sink){0};
    struct mcp_call *call = mcp_session_first_call_of(exchange->session, exchange);
    if (call && call->revision->stateless)
        mcp_call_cancel(call);
    else if (call && call->question.form)
        mcp_question_answer(call, NULL);
}

void mcp_session_cancel_all(struct mcp_session *session)
{
    while (!TAILQ_EMPTY(&session->calls))
        mcp_call_cancel(TAILQ_FIRST(&session->calls));
}

void mcp_server_cancel_all(struct mcp_server *server)
{
    while (!TAILQ_EMPTY(&server->parked))
        mcp_call_cancel(TAILQ_FIRST(&server->parked));
    for (struct mcp_session *session = TAILQ_FIRST(&server->sessions), *next; session;
         session = next) {
        /* Without this reference, a session that no transport holds would go with its last call. */
        mcp_session_cancel_all(mcp_session_retain(session));
        next = TAILQ_NEXT(session, link);
        mcp_session_release(session);
    }
}

bool mcp_server_is_idle(const struct mcp_server *server)
{
    return server->call_count == 0;
}

struct mcp_server *mcp_server_new(struct event_base *base, const struct mcp_features *features,
                                  size_t max_calls)
{
    struct mcp_server *server = mem_alloc(sizeof *server);
    *server = (struct mcp_server){.base = base, .features = features, .max_calls = max_calls};
    TAILQ_INIT(&server->sessions);
    TAILQ_INIT(&server->parked);
    return server;
}

void mcp_server_free(struct mcp_server *server)
{
    if (!server)
        return;
    mcp_server_cancel_all(server);
    buf_free(&server->tool_list);
    free(server);
}
