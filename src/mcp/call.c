/* The life of a request, from its arrival to its reply.
 *
 *         +------- refused -------+
 *         |                       v
 *     RECEIVED --> RUNNING --> ANSWERED
 *                   ^ | |
 *                   | v +----> CANCELLED
 *                  PARKED -------^
 *
 * RECEIVED   mcp_call_new() has added it to its session. It is refused with an error if it breaks
 *            its revision's rules, if its method is unknown, or if the server is busy.
 * RUNNING    Its method has it, and may keep it across turns of the event loop. Meanwhile the
 *            client gets progress notifications, if it sent a progress token.
 * PARKED     Its tool has asked the person in the stateless revision, and it waits for the client
 *            to repeat the request with the answer. elicitation.c describes that.
 * ANSWERED   A result or an error has been added to the reply of its exchange.
 * CANCELLED  The client sent notifications/cancelled, its connection closed, or the server is
 *            stopping. The method is told through its cancel callback, and no reply is written.
 *
 * No field holds the state: a call leaves RECEIVED before mcp_server_receive() returns, and is
 * freed on reaching either of the last two. So one that the event loop sees is RUNNING if it has an
 * exchange, and otherwise PARKED.
 *
 * An exchange is one incoming message with its reply. It has one call, or several for a batch, and
 * hands the reply to the transport when the last of them has ended. */
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/utf8.h"
#include "mcp/internal.h"

enum { FIRST_PROGRESS_MS = 1000, PROGRESS_MS = 2500, MAX_ERROR = 600 };

struct buf *mcp_exchange_next_reply(struct mcp_exchange *exchange)
{
    struct buf *text = &exchange->reply.text;
    if (exchange->is_batch)
        buf_add_char(text, text->len ? ',' : '[');
    return text;
}

bool mcp_exchange_release(struct mcp_exchange *exchange)
{
    if (--exchange->unfinished)
        return false;
    struct mcp_reply *reply = &exchange->reply;
    if (exchange->is_batch && reply->text.len) {
        buf_add_char(&reply->text, ']');
        reply->error = 0;
    }
    exchange->session->server->held_bytes -= exchange->held_bytes;
    if (exchange->sink.finish)
        exchange->sink.finish(exchange->sink.arg, reply);
    buf_free(&reply->text);
    mcp_session_release(exchange->session);
    free(exchange);
    return true;
}

struct mcp_call *mcp_call_new(struct mcp_exchange *exchange, const json_t *request)
{
    struct mcp_call *call = mem_alloc(sizeof *call);
    *call = (struct mcp_call){
        .server = exchange->session->server,
        .exchange = exchange,
        .revision = mcp_revision_assumed(),
        .id = json_incref(json_object_get(request, "id")),
        .params = json_incref(json_object_get(request, "params")),
        .cache_ms = -1,
        .result_type = "complete",
    };
    mcp_session_add_call(exchange->session, call);
    exchange->unfinished++;
    return call;
}

/* Takes it out of its exchange, or from among the parked. */
static void detach(struct mcp_call *call)
{
    struct mcp_exchange *exchange = call->exchange;
    clock_release(&call->progress);
    call->exchange = NULL;
    if (exchange) {
        mcp_session_remove_call(exchange->session, call);
        mcp_exchange_release(exchange);
    } else {
        TAILQ_REMOVE(&call->server->parked, call, link);
        call->server->parked_count--;
    }
}

static void call_free(struct mcp_call *call)
{
    mcp_call_withdraw_question(call);
    detach(call);
    mcp_question_free(&call->question);
    json_decref(call->id);
    json_decref(call->params);
    free(call->task_id);
    free(call->late_result);
    free(call);
}

static void add_stateless_members(const struct mcp_call *call, const char *type, struct buf *reply)
{
    const struct mcp_features *features = call->server->features;
    AUTO_JSON *meta = json_pack("{s{ss ss}}", "io.modelcontextprotocol/serverInfo", "name",
                                features->name, "version", features->version);
    if (call->cache_ms >= 0)
        buf_printf(reply, "\"ttlMs\":%ld,\"cacheScope\":\"private\",", call->cache_ms);
    buf_printf(reply, "\"resultType\":\"%s\",\"_meta\":", type);
    json_write(reply, meta);
}

static void write_result(struct mcp_call *call, const char *type, const char *members, size_t len)
{
    struct buf *reply = mcp_exchange_next_reply(call->exchange);
    buf_add_text(reply, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_write(reply, call->id);
    buf_add_text(reply, ",\"result\":{");
    buf_add(reply, members, len);
    if (call->revision->stateless) {
        buf_add_text(reply, len ? "," : "");
        add_stateless_members(call, type, reply);
    }
    buf_add_text(reply, "}}");
}

void mcp_call_reply_members(struct mcp_call *call, const char *members, size_t len)
{
    if (call->exchange) {
        write_result(call, call->result_type, members, len);
        call_free(call);
    } else {
        /* It is parked, so the result waits for the client. The tool has nothing left to cancel. */
        call->late_result = text_slice(members, len);
        call->cancel = NULL;
    }
}

void mcp_call_park(struct mcp_call *call, json_t *input_required)
{
    AUTO_BUF text = {0};
    json_write(&text, input_required);
    json_decref(input_required);
    write_result(call, "input_required", text.data + 1, text.len - 2);
    detach(call);
    TAILQ_INSERT_TAIL(&call->server->parked, call, link);
    call->server->parked_count++;
}

bool mcp_call_unpark(struct mcp_call *call, struct mcp_call *repeat)
{
    detach(call);
    call->exchange = repeat->exchange;
    call->exchange->unfinished++;
    mcp_session_add_call(call->exchange->session, call);
    json_decref(call->id);
    json_decref(call->params);
    call->id = json_incref(repeat->id);
    call->params = json_incref(repeat->params);
    call_free(repeat);
    if (!call->late_result) {
        mcp_call_start_progress(call);
        return true;
    }
    mcp_call_reply_members(call, call->late_result, strlen(call->late_result));
    return false;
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
    mcp_message_error(mcp_exchange_next_reply(call->exchange), call->revision, call->id, code,
                      brief, data);
    call->exchange->reply.error = code;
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

void mcp_call_on_progress(struct mcp_call *call, char *(*describe)(void *arg), void *arg)
{
    call->describe_progress = describe;
    call->progress_arg = arg;
}

const char *mcp_call_client(const struct mcp_call *call)
{
    return mcp_session_id(call->exchange->session);
}

bool mcp_call_is_heard(const struct mcp_call *call)
{
    return call->exchange && call->exchange->sink.finish;
}

bool mcp_call_send(const struct mcp_call *call, const json_t *message, bool essential)
{
    AUTO_BUF text = {0};
    json_write(&text, message);
    const struct mcp_sink *sink = &call->exchange->sink;
    return sink->send && sink->send(sink->arg, &text, essential);
}

void mcp_call_withdraw_question(struct mcp_call *call)
{
    struct mcp_question *question = &call->question;
    if (question->form && !call->revision->stateless) {
        AUTO_JSON *notice =
            json_pack("{ss ss s{ss}}", "jsonrpc", "2.0", "method", "notifications/cancelled",
                      "params", "requestId", question->ticket);
        mcp_call_send(call, notice, true);
    }
    mcp_question_close(question);
}

static json_t *progress_token(const struct mcp_call *call)
{
    json_t *token = json_object_get(json_object_get(call->params, "_meta"), "progressToken");
    return mcp_message_is_id(token) ? token : NULL;
}

static void on_progress(int fd, short what, void *arg)
{
    struct mcp_call *call = arg;
    AUTO_FREE char *said =
        call->describe_progress ? call->describe_progress(call->progress_arg) : NULL;
    AUTO_JSON *message =
        json_pack("{ss ss s{sO si so}}", "jsonrpc", "2.0", "method", "notifications/progress",
                  "params", "progressToken", progress_token(call), "progress",
                  ++call->progress_count, "message", json_text(said ? said : "running"));
    mcp_call_send(call, message, false);
    clock_arm(call->progress, PROGRESS_MS);
}

void mcp_call_start_progress(struct mcp_call *call)
{
    if (!progress_token(call))
        return;
    call->progress = clock_timer(call->server->base, on_progress, call);
    clock_arm(call->progress, FIRST_PROGRESS_MS);
}
