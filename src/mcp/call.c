/* The life of a request: progress, cancellation and the reply. */
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/utf8.h"
#include "mcp/internal.h"

enum { FIRST_PROGRESS_MS = 1000, PROGRESS_MS = 2500, MAX_ERROR = 600 };

struct buf *mcp_exchange_next_reply(struct mcp_exchange *exchange)
{
    if (exchange->is_batch)
        buf_add_char(&exchange->reply, exchange->reply.len ? ',' : '[');
    return &exchange->reply;
}

bool mcp_exchange_release(struct mcp_exchange *exchange)
{
    if (--exchange->unfinished)
        return false;
    if (exchange->is_batch && exchange->reply.len)
        buf_add_char(&exchange->reply, ']');
    exchange->server->held_bytes -= exchange->held_bytes;
    if (exchange->sink.finish)
        exchange->sink.finish(exchange->sink.arg, &exchange->reply,
                              exchange->is_batch ? 0 : exchange->error);
    buf_free(&exchange->reply);
    free(exchange);
    return true;
}

struct mcp_call *mcp_call_new(struct mcp_exchange *exchange, const json_t *request,
                              const char *scope)
{
    struct mcp_call *call = mem_alloc(sizeof *call);
    *call = (struct mcp_call){
        .server = exchange->server,
        .exchange = exchange,
        .revision = mcp_revision_assumed(),
        .scope = text_copy(scope),
        .id = json_incref(json_object_get(request, "id")),
        .params = json_incref(json_object_get(request, "params")),
        .cache_ms = -1,
        .status = "running",
    };
    TAILQ_INSERT_TAIL(&call->server->calls, call, link);
    call->server->call_count++;
    exchange->unfinished++;
    return call;
}

static void call_free(struct mcp_call *call)
{
    struct mcp_server *server = call->server;
    TAILQ_REMOVE(&server->calls, call, link);
    server->call_count--;
    clock_release(&call->progress);
    json_decref(call->id);
    json_decref(call->params);
    free(call->scope);
    mcp_exchange_release(call->exchange);
    free(call);
}

static void add_stateless_members(const struct mcp_call *call, struct buf *reply)
{
    const struct mcp_features *features = call->server->features;
    AUTO_JSON *meta = json_pack("{s{ss ss}}", "io.modelcontextprotocol/serverInfo", "name",
                                features->name, "version", features->version);
    if (call->cache_ms >= 0)
        buf_printf(reply, "\"ttlMs\":%ld,\"cacheScope\":\"private\",", call->cache_ms);
    buf_add_text(reply, "\"resultType\":\"complete\",\"_meta\":");
    json_write(reply, meta);
}

void mcp_call_reply_members(struct mcp_call *call, const char *members, size_t len)
{
    struct buf *reply = mcp_exchange_next_reply(call->exchange);
    buf_add_text(reply, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_write(reply, call->id);
    buf_add_text(reply, ",\"result\":{");
    buf_add(reply, members, len);
    if (call->revision->stateless) {
        buf_add_text(reply, len ? "," : "");
        add_stateless_members(call, reply);
    }
    buf_add_text(reply, "}}");
    call_free(call);
}

void mcp_call_reply(struct mcp_call *call, json_t *result)
{
    AUTO_BUF text = {0};
    json_write(&text, mem_check(result));
    json_decref(result);
    mcp_call_reply_members(call, buf_text(&text) + 1, text.len - 2);
}

void mcp_call_error(struct mcp_call *call, int code, json_t *data, const char *format, ...)
{
    AUTO_BUF message = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    AUTO_FREE char *brief = utf8_abridge(buf_text(&message), MAX_ERROR);
    mcp_message_error(mcp_exchange_next_reply(call->exchange), call->id, code, brief, data);
    call->exchange->error = code;
    call_free(call);
}

void mcp_call_on_cancel(struct mcp_call *call, void (*cancel)(void *arg), void *arg)
{
    call->cancel = cancel;
    call->cancel_arg = arg;
}

void mcp_call_cancel(struct mcp_call *call)
{
    if (call->cancel)
        call->cancel(call->cancel_arg);
    call_free(call);
}

struct mcp_call *mcp_call_find(const struct mcp_server *server, const char *scope, const json_t *id)
{
    struct mcp_call *call;
    TAILQ_FOREACH (call, &server->calls, link)
        if (scope && text_equal(call->scope, scope) && json_equal(call->id, id))
            return call;
    return NULL;
}

void mcp_call_set_status(struct mcp_call *call, const char *status)
{
    call->status = status;
}

static json_t *progress_token(const struct mcp_call *call)
{
    json_t *token = json_object_get(json_object_get(call->params, "_meta"), "progressToken");
    return mcp_message_is_id(token) ? token : NULL;
}

static void on_progress(int fd, short what, void *arg)
{
    struct mcp_call *call = arg;
    AUTO_JSON *message =
        json_pack("{ss ss s{sO si ss}}", "jsonrpc", "2.0", "method", "notifications/progress",
                  "params", "progressToken", progress_token(call), "progress",
                  ++call->progress_count, "message", call->status);
    AUTO_BUF text = {0};
    json_write(&text, message);
    if (call->exchange->sink.notify)
        call->exchange->sink.notify(call->exchange->sink.arg, &text);
    clock_arm(call->progress, PROGRESS_MS);
}

void mcp_call_start_progress(struct mcp_call *call)
{
    if (!progress_token(call))
        return;
    call->progress = clock_timer(call->server->base, on_progress, call);
    clock_arm(call->progress, FIRST_PROGRESS_MS);
}
