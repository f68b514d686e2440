#include "transport/streamable.h"

#include "base/text.h"
#include "mcp/message.h"
#include "transport/guard.h"

#define SESSION_HEADER "Mcp-Session-Id"
/* Nothing is remembered of a client between its requests, so if it has declared elicitation, its
 * session id ends in this. */
#define CAN_BE_ASKED "-asks"

struct post {
    struct response *response;
    struct mcp_exchange *exchange;
    bool streaming;
};

/* Clients of the older revisions take any status but 200 for a broken transport. */
static int status_for(const struct mcp_reply *reply)
{
    int error = reply->error;
    if (!reply->text.len)
        return HTTP_ACCEPTED;
    if (error == MCP_PARSE_ERROR || error == MCP_INVALID_REQUEST || error == MCP_HEADER_MISMATCH ||
        error == MCP_MISSING_CAPABILITY || error == MCP_UNSUPPORTED_VERSION)
        return HTTP_BADREQUEST;
    if (!reply->revision || !reply->revision->stateless)
        return HTTP_OK;
    if (error == MCP_METHOD_NOT_FOUND)
        return HTTP_NOTFOUND;
    return error == MCP_INVALID_PARAMS ? HTTP_BADREQUEST : HTTP_OK;
}

static bool on_send(void *arg, const struct buf *message, bool essential)
{
    const struct post *post = arg;
    if (post->streaming)
        response_send_event(post->response, "message", message->data, essential);
    return post->streaming;
}

static char *new_session_id(const struct mcp_reply *handshake)
{
    AUTO_FREE char *random = text_random_id();
    return text_format("%s%s", random, handshake->can_be_asked ? CAN_BE_ASKED : "");
}

static void on_finish(void *arg, const struct mcp_reply *reply)
{
    struct post *post = arg;
    if (post->streaming) {
        if (reply->text.len)
            response_send_event(post->response, "message", reply->text.data, true);
        response_end_stream(post->response);
    } else {
        AUTO_FREE char *id = reply->is_handshake && !reply->error ? new_session_id(reply) : NULL;
        if (id)
            response_add_header(post->response, SESSION_HEADER, id);
        response_send(post->response, status_for(reply), buf_text(&reply->text));
    }
    free(post);
}

static void on_gone(void *arg)
{
    struct post *post = arg;
    mcp_exchange_abandon(post->exchange);
    free(post);
}

static char *header(const struct response *response, const char *name)
{
    const char *value = response_request_header(response, name);
    return value ? text_trimmed(value) : NULL;
}

/* The stateless revision has no sessions, so there the header is ignored. */
static struct mcp_session *open_session(struct mcp_server *server, const struct response *response,
                                        const char *version)
{
    const struct mcp_revision *revision = mcp_revision_named(version);
    AUTO_FREE char *id = revision && revision->stateless ? NULL : header(response, SESSION_HEADER);
    struct mcp_session *session = mcp_session_open(server, id && *id ? id : NULL);
    if (id && text_ends(id, CAN_BE_ASKED))
        mcp_session_allow_questions(session);
    return session;
}

void streamable_post(struct mcp_server *server, struct response *response)
{
    AUTO_FREE char *version = header(response, "MCP-Protocol-Version");
    AUTO_FREE char *method = header(response, "Mcp-Method");
    AUTO_FREE char *name = guard_decode_header(response_request_header(response, "Mcp-Name"));
    const char *accept = response_request_header(response, "Accept");
    bool may_stream =
        !accept || text_has_one_of(accept, WORDS("text/event-stream", "*/*", "text/*"));
    struct mcp_headers headers = {.version = version, .method = method, .name = name};
    struct post *post = mem_alloc(sizeof *post);
    post->response = response;
    size_t len;
    const char *body = response_request_body(response, &len);
    struct mcp_session *session = open_session(server, response, version);
    struct mcp_exchange *exchange = mcp_server_receive(session, &headers, body, len,
                                                       (struct mcp_sink){on_send, on_finish, post});
    mcp_session_release(session);
    if (!exchange)
        return;
    post->exchange = exchange;
    post->streaming = may_stream;
    response_on_gone(response, on_gone, post);
    /* At once, since only a reply that has started notices a closed connection. */
    if (may_stream)
        response_start_stream(response);
}
