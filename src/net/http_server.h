/* An HTTP/1.1 server on the event loop, without TLS: it listens, and limits the connections.
 * http_connection.h says how their requests are answered. The process has to ignore SIGPIPE. */
#pragma once

#include "net/http_connection.h"

struct http_server_options {
    const char *host; /* a name, or an address of either kind */
    int port;         /* 0 takes a free one */
    /* The time for a client to take the previous reply and to send a whole request. */
    long idle_seconds;
    size_t max_connections;
    /* What one connection too many is told, which has to stay valid. With NULL it is let in, and
     * the oldest connection that awaits no handler is closed. */
    const char *message_when_full;
    struct http_handler handler;
};

struct http_server;

/* NULL and errno if it cannot listen. */
struct http_server *http_server_new(struct event_base *base,
                                    const struct http_server_options *options);
int http_server_port(const struct http_server *server);
/* The connections that are open stay so. */
void http_server_stop_listening(struct http_server *server);
/* Whether any connection has output that has not been sent yet. */
bool http_server_has_output(const struct http_server *server);
/* Each handler that still owes a reply is told that its client is gone. */
void http_server_free(struct http_server *server);
