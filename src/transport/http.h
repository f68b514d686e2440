/* What both HTTP transports share: their server, its guards, the routes and shutting down. */
#pragma once

#include "mcp/server.h"
#include "transport/guard.h"

/* What it points to must outlive the transport. */
struct http_options {
    const char *host;
    long port;
    bool sse; /* the older transport in place of streamable HTTP */
    struct guard guard;
    long idle_seconds, grace_seconds;
};

struct http_transport;

/* NULL and an allocated `*problem` if it cannot listen. */
struct http_transport *http_transport_new(struct event_base *base, struct mcp_server *server,
                                          const struct http_options *options, char **problem);
/* Takes no more requests, and ends the event loop when the calls or the grace period are over. */
void http_transport_drain(struct http_transport *transport);
void http_transport_free(struct http_transport *transport);
