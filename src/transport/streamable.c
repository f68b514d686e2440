#include "transport/streamable.h"

#include "base/text.h"
#include "mcp/message.h"
#include "transport/guard.h"

#define SESSION_HEADER "Mcp-Session-Id"
/* Nothing is remembered of a client between its requests, so if it has declared elicitation, its
 * session id ends in this. */
#define CAN_BE_ASKED "-asks"

struct post {
    struct http_connection *connection;
    struct mcp_exchange *exchange;
    bool streaming;
};

/* Clients of the older revisions take any status but 200 for a broken transport. */
static enum http_status status_for(const struct mcp_reply *reply)
{
    int error = reply->error;
    if (!reply->text.len)
        return HTTP_ACCEPTED;
    if (error == MCP_PARSE_ERROR || error == MCP_INVALID_REQUEST || error == MCP_HEADER_MISMATCH ||
        error == MCP_MISSING_CAPABILITY || error == MCP_UNSUPPORTED_VERSION)
        return HTTP_BAD_REQUEST;
    if (!reply->revision || !reply->revision->stateless)
        return HTTP_OK;
    if (error == MCP_METHOD_NOT_FOUND)
        return HTTP_NOT_FOUND;
    return error == MCP_INVALID_PARAMS ? HTTP_BAD_REQUEST : HTTP_OK;
}

static bool on_send(void *arg, const struct buf *message, bool essential)
{
    const struct post *post = arg;
    if (post->streaming)
        response_send_event(post->connection, "message", message->data, essential);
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
            response_send_event(post->connection, "message", reply->text.data, true);
        http_connection_end_stream(post->connection);
    } else {
        AUTO_FREE char *id = reply->is_handshake && !reply->error ? new_session_id(reply) : NULL;
        if (id)
            http_connection_add_header(post->connection, SESSION_HEADER, id);
        response_send(post->connection, status_for(reply), buf_text(&reply->text));
    }
    free(post);
}

static void on_gone(void *arg)
{
    struct post *post = arg;
    mcp_exchange_abandon(post->exchange);
    free(post);
}

/* The stateless revision has no sessions, so there the header is ignored. */
static struct mcp_session *open_session(struct mcp_server *server, const struct http_head *head,
                                        const char *version)
{
    const struct mcp_revision *revision = mcp_revision_named(version);
    const char *id = revision && revision->stateless ? NULL : http_head_get(head, SESSION_HEADER);
    struct mcp_session *session = mcp_session_open(server, id && *id ? id : NULL);
    if (id && text_ends(id, CAN_BE_ASKED))
        mcp_session_allow_questions(session);
    return session;
}

void streamable_post(struct mcp_server *server, struct http_connection *connection,
                     const struct buf *body)
{
    const struct http_head *head = http_connection_head(connection);
    AUTO_FREE char *name = guard_decode_header(http_head_get(head, "Mcp-Name"));
    const char *accept = http_head_get(head, "Accept");
    bool may_stream =
        !accept || text_has_one_of(accept, WORDS("text/event-stream", "*/*", "text/*"));
    struct mcp_headers headers = {
        .version = http_head_get(head, "MCP-Protocol-Version"),
        .method = http_head_get(head, "Mcp-Method"),
        .name = name,
    };
    struct post *post = mem_alloc(sizeof *post);
    post->connection = connection;
    struct mcp_session *session = open_session(server, head, headers.version);
    struct mcp_exchange *exchange = mcp_server_receive(session, &headers, buf_text(body), body->len,
                                                       (struct mcp_sink){on_send, on_finish, post});
    mcp_session_release(session);
    if (!exchange)
        return;
    post->exchange = exchange;
    post->streaming = may_stream;
    http_connection_on_gone(connection, on_gone, post);
    if (may_stream)
        response_start_stream(connection);
}
