/* A client's connection to an http_server: its requests are read and answered one at a time.
 *
 * A handler may use the connection from the arrival of a request until it has completed the reply,
 * or has been told that the client is gone. No function here calls back before it returns. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "net/http_head.h"
#include "net/http_status.h"

struct http_connection;

struct http_handler {
    /* Asked once the headers are in. Unless it says yes, the body is thrown away as it arrives, and
     * `handle` gets an empty one. NULL says no. */
    bool (*wants_body)(void *arg, const struct http_head *head);
    /* A request is whole, and `body` is valid until this returns. It either completes the reply, or
     * calls http_connection_on_gone() and may then take any time. */
    void (*handle)(void *arg, struct http_connection *connection, const struct buf *body);
    /* A request is malformed or past a limit, and may have only some of its head or none. This must
     * call http_connection_reply(). The connection closes after that. */
    void (*refuse)(void *arg, struct http_connection *connection, enum http_status status,
                   const char *message);
    void *arg;
};

/* The request's head, valid until the reply starts. */
const struct http_head *http_connection_head(const struct http_connection *connection);
/* `gone` is called if the connection ends before the reply is complete. That includes a client that
 * has only finished sending. */
void http_connection_on_gone(struct http_connection *connection, void (*gone)(void *arg),
                             void *arg);

/* For the reply. With `Connection: close`, the connection ends after it. */
void http_connection_add_header(struct http_connection *connection, const char *name,
                                const char *value);
/* Completes the reply. A HEAD request gets it without the body. */
void http_connection_reply(struct http_connection *connection, enum http_status status,
                           const char *body);

/* Starts a reply with status 200 whose body comes in parts. `heartbeat` is sent as a part every ten
 * seconds, and has to stay valid. Not for a HEAD request. */
void http_connection_start_stream(struct http_connection *connection, const char *heartbeat);
/* Sends the texts as one part, which must not be empty. One that is not `essential` is left out
 * when the client is 64 KiB behind. A client that is 32 MiB behind loses its connection. */
void http_connection_stream(struct http_connection *connection, const char *const *texts,
                            bool essential);
/* Completes the reply. */
void http_connection_end_stream(struct http_connection *connection);

/* The rest is for http_server.c, which fills in the first three fields and initialises the list. */
struct http_connections {
    struct event_base *base;
    struct http_handler handler;
    long idle_seconds;
    TAILQ_HEAD(, http_connection) list; /* the oldest first */
    size_t count;
    size_t held; /* the bytes that have arrived and await a handler */
};

/* Each takes over a socket that does not block. The second gives it a 503 and closes it. */
void http_connections_add(struct http_connections *all, int fd);
void http_connections_turn_away(struct http_connections *all, int fd, const char *message);
/* Closes the oldest connection that awaits no handler, or else the newest. There must be one. */
void http_connections_close_one(struct http_connections *all);
bool http_connections_have_output(const struct http_connections *all);
