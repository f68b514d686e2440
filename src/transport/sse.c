#include "transport/sse.h"

#include <event2/keyvalq_struct.h>

#include "base/mem.h"
#include "base/text.h"

struct sse_stream {
    LIST_ENTRY(sse_stream) link;
    struct mcp_session *session;
    struct response *response; /* NULL once the client has gone */
};

static void on_gone(void *arg)
{
    struct sse_stream *stream = arg;
    stream->response = NULL;
    mcp_session_cancel_all(stream->session);
    mcp_session_release(stream->session);
    LIST_REMOVE(stream, link);
    free(stream);
}

void sse_open(struct sse *sse, struct response *response)
{
    if (response_request_method(response) != EVHTTP_REQ_GET) {
        response_add_header(response, "Allow", "GET");
        response_refuse(response, HTTP_BADMETHOD, "Open the stream with a GET.");
        return;
    }
    AUTO_FREE char *id = text_random_id();
    struct sse_stream *stream = mem_alloc(sizeof *stream);
    stream->session = mcp_session_open(sse->server, id);
    stream->response = response;
    LIST_INSERT_HEAD(&sse->streams, stream, link);
    response_on_gone(response, on_gone, stream);
    response_start_stream(response);
    AUTO_FREE char *address = text_format(SSE_MESSAGES_PATH "?session_id=%s", id);
    response_send_event(response, "endpoint", address, true);
}

static bool on_send(void *arg, const struct buf *message, bool essential)
{
    const struct sse_stream *stream = arg;
    if (stream->response)
        response_send_event(stream->response, "message", message->data, essential);
    return stream->response != NULL;
}

static void on_finish(void *arg, const struct mcp_reply *reply)
{
    if (reply->text.len)
        on_send(arg, &reply->text, true);
}

static struct sse_stream *find_stream(const struct sse *sse, const struct response *response)
{
    struct evkeyvalq fields = {0};
    const char *query = evhttp_uri_get_query(response_request_uri(response));
    if (!query || evhttp_parse_query_str(query, &fields) < 0)
        return NULL;
    struct sse_stream *stream;
    LIST_FOREACH (stream, &sse->streams, link)
        if (text_equal(mcp_session_id(stream->session), evhttp_find_header(&fields, "session_id")))
            break;
    evhttp_clear_headers(&fields);
    return stream;
}

void sse_post(struct sse *sse, struct response *response)
{
    struct sse_stream *stream = find_stream(sse, response);
    if (!stream) {
        response_refuse(response, HTTP_NOTFOUND, "No open stream has this session_id.");
    } else {
        size_t len;
        const char *body = response_request_body(response, &len);
        mcp_server_receive(stream->session, NULL, body, len,
                           (struct mcp_sink){on_send, on_finish, stream});
        response_send(response, HTTP_ACCEPTED, "");
    }
}
