/* Streamable HTTP. It keeps nothing between requests, so any replica can answer any of them. A
 * session id is never refused: it only says who may cancel a call, and its session exists only
 * while it has unanswered requests. */
#pragma once

#include "mcp/server.h"
#include "transport/response.h"

/* Answers a POST, at once or later. */
void streamable_post(struct mcp_server *server, struct http_connection *connection,
                     const struct buf *body);
