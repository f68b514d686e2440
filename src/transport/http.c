#include "transport/http.h"

#include <errno.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "transport/sse.h"
#include "transport/streamable.h"

enum { TICK_MS = 50, ACCEPT_PAUSE_MS = 10, LISTEN_BACKLOG = 1024, UNAUTHORIZED = 401 };

struct http_transport {
    struct event_base *base;
    struct mcp_server *server;
    struct http_options options;
    struct evhttp *http;
    struct evhttp_bound_socket *listener; /* NULL while draining */
    struct connections *connections;
    struct sse sse;
    struct event *drain_tick;
    int64_t drain_deadline;
};

static bool has_json_body(const struct response *response)
{
    const char *type = response_request_header(response, "Content-Type"),
               *json = "application/json";
    return type && strncasecmp(type, json, strlen(json)) == 0 && strchr("; ", type[strlen(json)]);
}

static void answer_preflight(struct response *response)
{
    response_add_header(response, "Access-Control-Allow-Methods", "GET, POST, DELETE");
    response_add_header(response, "Access-Control-Allow-Headers",
                        "Authorization, Content-Type, MCP-Protocol-Version, Mcp-Method, Mcp-Name, "
                        "Mcp-Session-Id, Last-Event-ID");
    response_send(response, HTTP_NOCONTENT, "");
}

/* Returns false if it has answered the request. */
static bool pass_guard(const struct http_transport *transport, struct response *response)
{
    struct guard_headers headers = {
        .host = response_request_header(response, "Host"),
        .origin = response_request_header(response, "Origin"),
        .authorization = response_request_header(response, "Authorization"),
    };
    struct guard_refusal refusal = guard_check(&transport->options.guard, &headers);
    bool place_allowed = !refusal.status || refusal.status == UNAUTHORIZED;
    if (headers.origin && place_allowed) {
        response_add_header(response, "Access-Control-Allow-Origin", headers.origin);
        response_add_header(response, "Access-Control-Expose-Headers", "Mcp-Session-Id");
        response_add_header(response, "Vary", "Origin");
    }
    /* A browser asks first, and sends no token when it does. */
    if (place_allowed && response_request_method(response) == EVHTTP_REQ_OPTIONS) {
        answer_preflight(response);
        return false;
    }
    if (refusal.status == UNAUTHORIZED)
        response_add_header(response, "WWW-Authenticate", "Bearer");
    if (refusal.status)
        response_refuse(response, refusal.status, refusal.message);
    return !refusal.status;
}

static void route(struct http_transport *transport, struct response *response, const char *path)
{
    bool sse = transport->options.sse;
    if (!text_is_one_of(path, sse ? WORDS("/sse", SSE_MESSAGES_PATH, "/messages")
                                  : WORDS("/mcp", "/mcp/"))) {
        response_refuse(response, HTTP_NOTFOUND, sse ? "MCP is at /sse." : "MCP is at /mcp.");
    } else if (text_equal(path, "/sse")) {
        sse_open(&transport->sse, response);
    } else if (response_request_method(response) != EVHTTP_REQ_POST) {
        /* DELETE too is refused: no replica could make the others forget a session. */
        response_add_header(response, "Allow", "POST");
        response_refuse(response, HTTP_BADMETHOD, "Send each message in a POST.");
    } else if (!has_json_body(response)) {
        response_refuse(response, HTTP_UNSUPPORTED_MEDIA, "Content-Type must be application/json.");
    } else if (sse) {
        sse_post(&transport->sse, response);
    } else {
        streamable_post(transport->server, response);
    }
}

static void on_request(struct evhttp_request *request, void *arg)
{
    struct http_transport *transport = arg;
    struct response *response = response_new(transport->connections, request);
    const char *path = evhttp_uri_get_path(response_request_uri(response));
    if (!transport->listener) {
        response_add_header(response, "Connection", "close");
        response_refuse(response, HTTP_SERVUNAVAIL, "The server is shutting down.");
    } else if (text_equal(path, "/healthz")) {
        /* Before the guards: a probe has no token, and calls the pod by its address. */
        response_send(response, HTTP_OK, "{\"status\":\"ok\"}");
    } else if (pass_guard(transport, response)) {
        route(transport, response, path);
    }
}

/* Out of descriptors, the listener stays readable. Without a pause the loop would spin. */
static void on_accept_error(struct evconnlistener *listener, void *arg)
{
    poll(NULL, 0, ACCEPT_PAUSE_MS);
}

static void announce(const struct http_transport *transport, int fd)
{
    struct sockaddr_in6 address = {0}; /* the port lies at the same place for IPv4 */
    socklen_t size = sizeof address;
    getsockname(fd, (struct sockaddr *)&address, &size);
    bool v6 = strchr(transport->options.host, ':') != NULL;
    log_write(LOG_INFO, "listening on http://%s%s%s:%d%s", v6 ? "[" : "", transport->options.host,
              v6 ? "]" : "", ntohs(address.sin6_port), transport->options.sse ? "/sse" : "/mcp");
}

static void on_drain_tick(int fd, short what, void *arg)
{
    struct http_transport *transport = arg;
    if (clock_ms() >= transport->drain_deadline ||
        (mcp_server_is_idle(transport->server) && !connections_have_output(transport->connections)))
        event_base_loopbreak(transport->base);
    else
        clock_arm(transport->drain_tick, TICK_MS);
}

struct http_transport *http_transport_new(struct event_base *base, struct mcp_server *server,
                                          const struct http_options *options, char **problem)
{
    struct http_transport *transport = mem_alloc(sizeof *transport);
    struct evhttp *http = mem_check(evhttp_new(base));
    *transport = (struct http_transport){
        .base = base,
        .server = server,
        .options = *options,
        .http = http,
        .connections = connections_new(http, options->idle_seconds),
        .sse.server = server,
        .drain_tick = clock_timer(base, on_drain_tick, transport),
    };
    evhttp_set_default_content_type(http, NULL);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_DELETE |
                                         EVHTTP_REQ_OPTIONS | EVHTTP_REQ_PUT | EVHTTP_REQ_PATCH);
    evhttp_set_gencb(http, on_request, transport);
    errno = EADDRNOTAVAIL;
    transport->listener =
        evhttp_bind_socket_with_handle(http, options->host, (uint16_t)options->port);
    if (!transport->listener) {
        *problem = text_errno("cannot listen on %s port %ld", options->host, options->port);
        http_transport_free(transport);
        return NULL;
    }
    int fd = evhttp_bound_socket_get_fd(transport->listener);
    listen(fd, LISTEN_BACKLOG);
    evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(transport->listener),
                                on_accept_error);
    announce(transport, fd);
    return transport;
}

void http_transport_drain(struct http_transport *transport)
{
    if (!transport->listener) {
        event_base_loopbreak(transport->base); /* asked twice */
        return;
    }
    evhttp_del_accept_socket(transport->http, transport->listener);
    transport->listener = NULL;
    transport->drain_deadline = clock_ms() + transport->options.grace_seconds * 1000;
    clock_arm(transport->drain_tick, 0);
}

void http_transport_free(struct http_transport *transport)
{
    evhttp_free(transport->http);
    mcp_server_cancel_all(transport->server);
    connections_free(transport->connections);
    clock_release(&transport->drain_tick);
    free(transport);
}
