#include "net/http_server.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"

enum { ACCEPT_PAUSE_MS = 10, LISTEN_BACKLOG = 1024 };

struct http_server {
    struct http_server_options options;
    int listener;
    struct event *watch, *pause;
    struct http_connections connections;
};

static bool switch_on(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

/* On the first address of `host`. -1 and errno on failure. */
static int open_listener(const char *host, int port)
{
    AUTO_FREE char *service = text_format("%d", port);
    struct evutil_addrinfo *address,
        hints = {.ai_socktype = SOCK_STREAM, .ai_flags = EVUTIL_AI_PASSIVE | EVUTIL_AI_ADDRCONFIG};
    if (evutil_getaddrinfo(host, service, &hints, &address) != 0) {
        errno = EADDRNOTAVAIL;
        return -1;
    }
    int fd = socket(address->ai_family, SOCK_STREAM, 0); /* macOS has no SOCK_CLOEXEC */
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || !switch_on(fd, SOL_SOCKET, SO_REUSEADDR) ||
        bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, LISTEN_BACKLOG) < 0)
        fd_close(&fd);
    evutil_freeaddrinfo(address);
    return fd;
}

static void admit(struct http_server *server, int fd)
{
    switch_on(fd, IPPROTO_TCP, TCP_NODELAY);
    switch_on(fd, SOL_SOCKET, SO_KEEPALIVE);
    bool is_full = server->connections.count >= server->options.max_connections;
    if (is_full && server->options.message_when_full) {
        http_connections_turn_away(&server->connections, fd, server->options.message_when_full);
        return;
    }
    if (is_full)
        http_connections_close_one(&server->connections);
    http_connections_add(&server->connections, fd);
}

static void on_connection(int listener, short what, void *arg)
{
    struct http_server *server = arg;
    int fd = fd_accept(listener);
    if (fd >= 0) {
        admit(server, fd);
    } else if (!fd_would_block()) {
        /* Out of descriptors, the listener stays readable. Without a pause the loop would spin. */
        event_del(server->watch);
        clock_arm(server->pause, ACCEPT_PAUSE_MS);
    }
}

static void on_pause_over(int fd, short what, void *arg)
{
    event_add(((struct http_server *)arg)->watch, NULL);
}

struct http_server *http_server_new(struct event_base *base,
                                    const struct http_server_options *options)
{
    int listener = open_listener(options->host, options->port);
    if (listener < 0)
        return NULL;
    fd_set_nonblocking(listener);
    struct http_server *server = mem_alloc(sizeof *server);
    *server = (struct http_server){
        .options = *options,
        .listener = listener,
        .watch = clock_watch(base, listener, on_connection, server),
        .pause = clock_timer(base, on_pause_over, server),
        .connections = {base, options->handler, options->idle_seconds},
    };
    TAILQ_INIT(&server->connections.list);
    return server;
}

int http_server_port(const struct http_server *server)
{
    struct sockaddr_in6 address = {0}; /* the port lies at the same place for IPv4 */
    getsockname(server->listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin6_port);
}

void http_server_stop_listening(struct http_server *server)
{
    clock_release(&server->watch);
    clock_release(&server->pause);
    fd_close(&server->listener);
}

bool http_server_has_output(const struct http_server *server)
{
    return http_connections_have_output(&server->connections);
}

void http_server_free(struct http_server *server)
{
    http_server_stop_listening(server);
    while (server->connections.count)
        http_connections_close_one(&server->connections);
    free(server);
}
