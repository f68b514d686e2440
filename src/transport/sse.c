#include "transport/sse.h"

#include "base/mem.h"
#include "base/text.h"

struct sse_stream {
    LIST_ENTRY(sse_stream) link;
    struct mcp_session *session;
    struct http_connection *connection; /* NULL once the client has gone */
};

static void on_gone(void *arg)
{
    struct sse_stream *stream = arg;
    stream->connection = NULL;
    mcp_session_cancel_all(stream->session);
    mcp_session_release(stream->session);
    LIST_REMOVE(stream, link);
    free(stream);
}

void sse_open(struct sse *sse, struct http_connection *connection)
{
    if (!text_equal(http_connection_head(connection)->method, "GET")) {
        http_connection_add_header(connection, "Allow", "GET");
        response_refuse(connection, HTTP_METHOD_NOT_ALLOWED, "Open the stream with a GET.");
        return;
    }
    AUTO_FREE char *id = text_random_id();
    struct sse_stream *stream = mem_alloc(sizeof *stream);
    stream->session = mcp_session_open(sse->server, id);
    stream->connection = connection;
    LIST_INSERT_HEAD(&sse->streams, stream, link);
    http_connection_on_gone(connection, on_gone, stream);
    response_start_stream(connection);
    AUTO_FREE char *address = text_format(SSE_MESSAGES_PATH "?session_id=%s", id);
    response_send_event(connection, "endpoint", address, true);
}

static bool on_send(void *arg, const struct buf *message, bool essential)
{
    const struct sse_stream *stream = arg;
    if (stream->connection)
        response_send_event(stream->connection, "message", message->data, essential);
    return stream->connection != NULL;
}

static void on_finish(void *arg, const struct mcp_reply *reply)
{
    if (reply->text.len)
        on_send(arg, &reply->text, true);
}

static struct sse_stream *find_stream(const struct sse *sse, const char *target)
{
    AUTO_STRV fields = strv_split(text_after(target, "?"), "&");
    const char *id = NULL;
    STRV_FOREACH (field, &fields)
        if (!id && text_starts(field, "session_id="))
            id = text_after(field, "=");
    struct sse_stream *stream;
    LIST_FOREACH (stream, &sse->streams, link)
        if (text_equal(mcp_session_id(stream->session), id))
            break;
    return stream;
}

void sse_post(struct sse *sse, struct http_connection *connection, const struct buf *body)
{
    struct sse_stream *stream = find_stream(sse, http_connection_head(connection)->target);
    if (!stream) {
        response_refuse(connection, HTTP_NOT_FOUND, "No open stream has this session_id.");
    } else {
        mcp_server_receive(stream->session, NULL, buf_text(body), body->len,
                           (struct mcp_sink){on_send, on_finish, stream});
        response_send(connection, HTTP_ACCEPTED, "");
    }
}
