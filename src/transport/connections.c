/* The states of a connection:
 *
 * READING    A request is arriving. It is measured on its way to evhttp, and the idle timer runs.
 * HANDLING   The request is whole, and connection_begin() has stopped the timer.
 * FLUSHING   connection_end() was called. When the reply has been written, READING starts again.
 * REFUSING   The request passed a limit. evhttp gets no more of it, and the timer is about to take
 *            the socket over, which cannot be done from within evhttp's own callbacks.
 * LINGERING  The refusal is on its way. Input is discarded until the client closes or the timer
 *            fires, because closing with unread input would reset the connection and could cost
 *            the client the reply. */
#include "transport/connections.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/mem.h"
#include "mcp/message.h"
#include "transport/framing.h"

enum { MAX_UNHANDLED = 128 * MIB, ALWAYS_ALLOWED = 64 * KIB };
enum state { READING, HANDLING, FLUSHING, REFUSING, LINGERING };

struct connection {
    TAILQ_ENTRY(connection) link;
    struct connections *all;
    struct bufferevent *socket;
    struct evhttp_connection *http; /* NULL for the first moment */
    struct event *timer;
    size_t unhandled;
    enum state state;
    bool one_too_many;
    struct framing *framing; /* NULL unless a request is being measured or refused */
    void (*closed)(void *arg);
    void *closed_arg;
};

struct connections {
    TAILQ_HEAD(, connection) list;
    size_t count, unhandled;
    long idle_seconds;
};

void connection_drop(struct connection *connection)
{
    bufferevent_disable(connection->socket, EV_READ);
    clock_arm(connection->timer, 0);
}

static void start_idle_timer(struct connection *connection)
{
    clock_arm(connection->timer, connection->all->idle_seconds * 1000);
}

/* evhttp takes its read callback off the socket while it writes a reply, such as its own refusal of
 * a malformed request. */
static bool evhttp_is_reading(const struct connection *connection)
{
    bufferevent_data_cb on_read = NULL;
    bufferevent_getcb(connection->socket, &on_read, NULL, NULL, NULL);
    return on_read != NULL;
}

/* Measures the last `len` bytes of the input, which evhttp has not seen yet. */
static void measure(struct connection *connection, size_t len)
{
    struct evbuffer *input = bufferevent_get_input(connection->socket);
    if (!connection->framing)
        connection->framing = framing_new();
    struct evbuffer_ptr at;
    struct evbuffer_iovec piece;
    evbuffer_ptr_set(input, &at, evbuffer_get_length(input) - len, EVBUFFER_PTR_SET);
    while (len && evbuffer_peek(input, -1, &at, &piece, 1) > 0 &&
           framing_add(connection->framing, piece.iov_base, piece.iov_len)) {
        evbuffer_ptr_set(input, &at, piece.iov_len, EVBUFFER_PTR_ADD);
        len -= piece.iov_len;
    }
    if (framing_refusal(connection->framing)) {
        connection->state = REFUSING;
        evbuffer_drain(input, evbuffer_get_length(input));
        event_active(connection->timer, EV_TIMEOUT, 0);
    }
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *arg)
{
    struct connection *connection = arg;
    if (!change->n_added)
        return;
    if (connection->state == REFUSING || connection->state == LINGERING) {
        evbuffer_drain(input, evbuffer_get_length(input));
        return;
    }
    connection->unhandled += change->n_added;
    connection->all->unhandled += change->n_added;
    if (connection->unhandled > ALWAYS_ALLOWED &&
        (connection->state == HANDLING || connection->all->unhandled > MAX_UNHANDLED))
        connection_drop(connection);
    if (connection->state == READING && evhttp_is_reading(connection))
        measure(connection, change->n_added);
}

static void on_reply_written(struct evhttp_request *request, void *arg)
{
    struct connection *connection = arg;
    connection->state = READING;
    /* A client that pipelines has sent some of its next request already. */
    size_t waiting = evbuffer_get_length(bufferevent_get_input(connection->socket));
    if (waiting)
        measure(connection, waiting);
}

static void connection_free(struct connection *connection)
{
    TAILQ_REMOVE(&connection->all->list, connection, link);
    connection->all->count--;
    connection->all->unhandled -= connection->unhandled;
    evbuffer_remove_cb(bufferevent_get_input(connection->socket), on_input, connection);
    bufferevent_decref(connection->socket);
    clock_release(&connection->timer);
    framing_release(&connection->framing);
    free(connection);
}

static void on_close(struct evhttp_connection *http, void *arg)
{
    struct connection *connection = arg;
    if (connection->closed)
        connection->closed(connection->closed_arg);
    connection_free(connection);
}

static void turn_away(struct connection *connection)
{
    static const char reply[] = "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\n\r\n"
                                "The limit of 1,024 connections is reached.\n";
    send(bufferevent_getfd(connection->socket), reply, strlen(reply), MSG_DONTWAIT);
    evhttp_connection_free(connection->http);
}

/* evhttp names a connection only as the argument of the callbacks that it puts on the socket. */
static void adopt(struct connection *connection)
{
    void *http = NULL;
    bufferevent_getcb(connection->socket, NULL, NULL, NULL, &http);
    if (!http) {
        connection_free(connection);
        return;
    }
    connection->http = http;
    evhttp_connection_set_closecb(http, on_close, connection);
    int on = 1;
    setsockopt(bufferevent_getfd(connection->socket), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connection->one_too_many)
        turn_away(connection);
    else
        start_idle_timer(connection);
}

static void on_refusal_written(struct bufferevent *socket, void *arg)
{
    shutdown(bufferevent_getfd(socket), SHUT_WR);
    /* If the client's end of file has been seen already, this reports it again. */
    bufferevent_enable(socket, EV_READ);
}

static void on_lingering_event(struct bufferevent *socket, short what, void *arg)
{
    struct connection *connection = arg;
    /* A client that has only finished sending still waits for the refusal. */
    if (!(what & BEV_EVENT_EOF) || !connection_backlog(connection))
        evhttp_connection_free(connection->http);
}

static void send_refusal(struct connection *connection)
{
    const struct framing_refusal *refusal = framing_refusal(connection->framing);
    AUTO_BUF json = {0};
    mcp_message_error(&json, framing_revision(connection->framing), NULL, MCP_INVALID_REQUEST,
                      refusal->message, NULL);
    evbuffer_add_printf(bufferevent_get_output(connection->socket),
                        "HTTP/1.1 %d %s\r\nContent-Type: application/json\r\n"
                        "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                        refusal->status,
                        refusal->status == HTTP_BADREQUEST ? "Bad Request" : "Content Too Large",
                        json.len, json.data);
    framing_release(&connection->framing);
    connection->state = LINGERING;
    bufferevent_setcb(connection->socket, NULL, on_refusal_written, on_lingering_event, connection);
    bufferevent_enable(connection->socket, EV_READ | EV_WRITE);
    start_idle_timer(connection);
}

static void on_timer(int fd, short what, void *arg)
{
    struct connection *connection = arg;
    if (!connection->http)
        adopt(connection);
    else if (connection->state == REFUSING)
        send_refusal(connection);
    else
        evhttp_connection_free(connection->http);
}

static struct bufferevent *on_accept(struct event_base *base, void *arg)
{
    struct connection *connection = mem_alloc(sizeof *connection);
    connection->all = arg;
    /* libevent 2.1 closes the socket with or without this option, but 2.2 only with it. */
    connection->socket = mem_check(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
    bufferevent_incref(connection->socket);
    evbuffer_add_cb(bufferevent_get_input(connection->socket), on_input, connection);
    /* Active now, so it runs before the loop next looks at any socket. */
    connection->timer = clock_timer(base, on_timer, connection);
    event_active(connection->timer, EV_TIMEOUT, 0);
    TAILQ_INSERT_TAIL(&connection->all->list, connection, link);
    connection->one_too_many = ++connection->all->count > CONNECTIONS_MAX;
    return connection->socket;
}

struct connections *connections_new(struct evhttp *http, long idle_seconds)
{
    struct connections *connections = mem_alloc(sizeof *connections);
    connections->idle_seconds = idle_seconds;
    TAILQ_INIT(&connections->list);
    /* These two only back up the measuring here, which has to reach its limits first. evhttp counts
     * the carriage return of an unfinished line, and so gets one byte more. */
    evhttp_set_max_headers_size(http, FRAMING_MAX_HEADERS + 1);
    evhttp_set_max_body_size(http, MCP_MAX_MESSAGE);
    evhttp_set_bevcb(http, on_accept, connections);
    return connections;
}

bool connections_have_output(const struct connections *connections)
{
    const struct connection *connection;
    TAILQ_FOREACH (connection, &connections->list, link)
        if (connection_backlog(connection))
            return true;
    return false;
}

void connections_free(struct connections *connections)
{
    for (struct connection *at = TAILQ_FIRST(&connections->list), *next; at; at = next) {
        next = TAILQ_NEXT(at, link);
        connection_free(at);
    }
    free(connections);
}

struct connection *connection_begin(struct connections *connections, struct evhttp_request *request)
{
    struct evhttp_connection *http = evhttp_request_get_connection(request);
    struct connection *connection = TAILQ_FIRST(&connections->list);
    while (connection->http != http)
        connection = TAILQ_NEXT(connection, link);
    connections->unhandled -= connection->unhandled;
    connection->unhandled = 0;
    connection->state = HANDLING;
    framing_release(&connection->framing);
    event_del(connection->timer);
    evhttp_request_set_on_complete_cb(request, on_reply_written, connection);
    return connection;
}

void connection_on_close(struct connection *connection, void (*closed)(void *arg), void *arg)
{
    connection->closed = closed;
    connection->closed_arg = arg;
}

size_t connection_backlog(const struct connection *connection)
{
    return evbuffer_get_length(bufferevent_get_output(connection->socket));
}

void connection_end(struct connection *connection)
{
    connection->state = FLUSHING;
    connection->closed = NULL;
    start_idle_timer(connection);
}
