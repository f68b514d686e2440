/* The HTTP transport of revision 2024-11-05: a client holds a stream open, and posts its messages
 * to an address that the stream names. Closing the stream cancels its calls. */
#pragma once

#include <sys/queue.h>

#include "mcp/server.h"
#include "transport/response.h"

#define SSE_MESSAGES_PATH "/messages/"

/* Start with only `server` set. It is empty again once the connections have closed. */
struct sse {
    struct mcp_server *server;
    LIST_HEAD(, sse_stream) streams;
};

/* Each answers a request: the first the one for the stream, the second the POST of a message. */
void sse_open(struct sse *sse, struct http_connection *connection);
void sse_post(struct sse *sse, struct http_connection *connection, const struct buf *body);
