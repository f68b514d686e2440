#include "transport/response.h"

#include "base/text.h"
#include "mcp/message.h"

void response_send(struct http_connection *connection, enum http_status status, const char *json)
{
    if (*json)
        http_connection_add_header(connection, "Content-Type", "application/json");
    http_connection_reply(connection, status, json);
}

void response_refuse(struct http_connection *connection, enum http_status status,
                     const char *message)
{
    const char *version = http_head_get(http_connection_head(connection), "MCP-Protocol-Version");
    AUTO_BUF json = {0};
    mcp_message_error(&json, mcp_revision_named(version), NULL, MCP_INVALID_REQUEST, message, NULL);
    response_send(connection, status, buf_text(&json));
}

void response_start_stream(struct http_connection *connection)
{
    http_connection_add_header(connection, "Content-Type", "text/event-stream");
    http_connection_add_header(connection, "Cache-Control", "no-cache");
    http_connection_add_header(connection, "X-Accel-Buffering", "no");
    http_connection_start_stream(connection, ": keep-alive\n\n");
}

void response_send_event(struct http_connection *connection, const char *name, const char *data,
                         bool essential)
{
    http_connection_stream(connection, WORDS("event: ", name, "\ndata: ", data, "\n\n"), essential);
}
