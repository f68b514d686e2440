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

enum { MAX_UNHANDLED = 128 * MIB, ALWAYS_ALLOWED = 64 * KIB };

struct connection {
    TAILQ_ENTRY(connection) link;
    struct connections *all;
    struct bufferevent *socket;
    struct evhttp_connection *http; /* NULL for the first moment */
    struct event *timer;
    size_t unhandled;
    bool busy, one_too_many;
    void (*closed)(void *arg);
    void *closed_arg;
};

struct connections {
    struct event_base *base;
    TAILQ_HEAD(, connection) list;
    size_t count, unhandled;
    long idle_seconds;
};

void connection_drop(struct connection *connection)
{
    bufferevent_disable(connection->socket, EV_READ);
    clock_arm(connection->timer, 0);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *arg)
{
    struct connection *connection = arg;
    connection->unhandled += change->n_added;
    connection->all->unhandled += change->n_added;
    if (change->n_added && connection->unhandled > ALWAYS_ALLOWED &&
        (connection->busy || connection->all->unhandled > MAX_UNHANDLED))
        connection_drop(connection);
}

static void connection_free(struct connection *connection)
{
    TAILQ_REMOVE(&connection->all->list, connection, link);
    connection->all->count--;
    connection->all->unhandled -= connection->unhandled;
    evbuffer_remove_cb(bufferevent_get_input(connection->socket), on_input, connection);
    bufferevent_decref(connection->socket);
    clock_release(&connection->timer);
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
        connection_end(connection);
}

static void on_timer(int fd, short what, void *arg)
{
    struct connection *connection = arg;
    if (connection->http)
        evhttp_connection_free(connection->http);
    else
        adopt(connection);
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

struct connections *connections_new(struct event_base *base, struct evhttp *http, long idle_seconds)
{
    struct connections *connections = mem_alloc(sizeof *connections);
    *connections = (struct connections){.base = base, .idle_seconds = idle_seconds};
    TAILQ_INIT(&connections->list);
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
    connection->busy = true;
    event_del(connection->timer);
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
    connection->busy = false;
    connection->closed = NULL;
    clock_arm(connection->timer, connection->all->idle_seconds * 1000);
}
