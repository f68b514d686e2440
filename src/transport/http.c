#include "transport/http.h"

#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "mcp/message.h"
#include "net/http_request.h"
#include "net/http_server.h"
#include "transport/sse.h"
#include "transport/streamable.h"

enum { TICK_MS = 50, MAX_CONNECTIONS = 1024 };
_Static_assert((size_t)HTTP_REQUEST_MAX_BODY == MCP_MAX_MESSAGE, "a body holds one message");

struct http_transport {
    struct event_base *base;
    struct mcp_server *server;
    struct http_options options;
    struct http_server *http;
    struct sse sse;
    bool is_draining;
    struct event *drain_tick;
    int64_t drain_deadline;
};

static bool has_json_body(const struct http_head *head)
{
    const char *type = http_head_get(head, "Content-Type"), *json = "application/json";
    return type && strncasecmp(type, json, strlen(json)) == 0 && strchr("; ", type[strlen(json)]);
}

static void answer_preflight(struct http_connection *connection)
{
    http_connection_add_header(connection, "Access-Control-Allow-Methods", "GET, POST, DELETE");
    http_connection_add_header(
        connection, "Access-Control-Allow-Headers",
        "Authorization, Content-Type, MCP-Protocol-Version, Mcp-Method, Mcp-Name, "
        "Mcp-Session-Id, Last-Event-ID");
    response_send(connection, HTTP_NO_CONTENT, "");
}

static struct guard_refusal ask_guard(const struct http_transport *transport,
                                      const struct http_head *head)
{
    struct guard_headers headers = {
        .host = http_head_get(head, "Host"),
        .origin = http_head_get(head, "Origin"),
        .authorization = http_head_get(head, "Authorization"),
    };
    return guard_check(&transport->options.guard, &headers);
}

/* Returns false if it has answered the request. */
static bool pass_guard(const struct http_transport *transport, struct http_connection *connection)
{
    const struct http_head *head = http_connection_head(connection);
    const char *origin = http_head_get(head, "Origin");
    struct guard_refusal refusal = ask_guard(transport, head);
    bool place_allowed = !refusal.status || refusal.status == HTTP_UNAUTHORIZED;
    if (origin && place_allowed) {
        http_connection_add_header(connection, "Access-Control-Allow-Origin", origin);
        http_connection_add_header(connection, "Access-Control-Expose-Headers", "Mcp-Session-Id");
        http_connection_add_header(connection, "Vary", "Origin");
    }
    /* A browser asks first, and sends no token when it does. */
    if (place_allowed && text_equal(head->method, "OPTIONS")) {
        answer_preflight(connection);
        return false;
    }
    if (refusal.status == HTTP_UNAUTHORIZED)
        http_connection_add_header(connection, "WWW-Authenticate", "Bearer");
    if (refusal.status)
        response_refuse(connection, refusal.status, refusal.message);
    return !refusal.status;
}

static void route(struct http_transport *transport, struct http_connection *connection,
                  const char *path, const struct buf *body)
{
    const struct http_head *head = http_connection_head(connection);
    bool sse = transport->options.sse;
    if (!text_is_one_of(path, sse ? WORDS("/sse", SSE_MESSAGES_PATH, "/messages")
                                  : WORDS("/mcp", "/mcp/"))) {
        response_refuse(connection, HTTP_NOT_FOUND, sse ? "MCP is at /sse." : "MCP is at /mcp.");
    } else if (text_equal(path, "/sse")) {
        sse_open(&transport->sse, connection);
    } else if (!text_equal(head->method, "POST")) {
        /* DELETE too is refused: no replica could make the others forget a session. */
        http_connection_add_header(connection, "Allow", "POST");
        response_refuse(connection, HTTP_METHOD_NOT_ALLOWED, "Send each message in a POST.");
    } else if (!has_json_body(head)) {
        response_refuse(connection, HTTP_UNSUPPORTED_MEDIA_TYPE,
                        "Content-Type must be application/json.");
    } else if (sse) {
        sse_post(&transport->sse, connection, body);
    } else {
        streamable_post(transport->server, connection, body);
    }
}

/* So a stranger cannot make the server hold a body. */
static bool wants_body(void *transport, const struct http_head *head)
{
    return !ask_guard(transport, head).status;
}

static void on_request(void *arg, struct http_connection *connection, const struct buf *body)
{
    struct http_transport *transport = arg;
    const char *target = http_connection_head(connection)->target;
    AUTO_FREE char *path = text_slice(target, strcspn(target, "?"));
    if (transport->is_draining) {
        http_connection_add_header(connection, "Connection", "close");
        response_refuse(connection, HTTP_SERVICE_UNAVAILABLE, "The server is shutting down.");
    } else if (text_equal(path, "/healthz")) {
        /* Before the guards: a probe has no token, and calls the pod by its address. */
        response_send(connection, HTTP_OK, "{\"status\":\"ok\"}");
    } else if (pass_guard(transport, connection)) {
        route(transport, connection, path, body);
    }
}

static void on_refusal(void *arg, struct http_connection *connection, enum http_status status,
                       const char *message)
{
    response_refuse(connection, status, message);
}

static void announce(const struct http_transport *transport)
{
    bool v6 = strchr(transport->options.host, ':') != NULL;
    log_write(LOG_INFO, "listening on http://%s%s%s:%d%s", v6 ? "[" : "", transport->options.host,
              v6 ? "]" : "", http_server_port(transport->http),
              transport->options.sse ? "/sse" : "/mcp");
}

static void on_drain_tick(int fd, short what, void *arg)
{
    struct http_transport *transport = arg;
    if (clock_ms() >= transport->drain_deadline ||
        (mcp_server_is_idle(transport->server) && !http_server_has_output(transport->http)))
        event_base_loopbreak(transport->base);
    else
        clock_arm(transport->drain_tick, TICK_MS);
}

struct http_transport *http_transport_new(struct event_base *base, struct mcp_server *server,
                                          const struct http_options *options, char **problem)
{
    struct http_transport *transport = mem_alloc(sizeof *transport);
    struct http_server_options listening = {
        .host = options->host,
        .port = (int)options->port,
        .idle_seconds = options->idle_seconds,
        .max_connections = MAX_CONNECTIONS,
        .message_when_full = "The limit of 1,024 connections is reached.",
        .handler = {wants_body, on_request, on_refusal, transport},
    };
    struct http_server *http = http_server_new(base, &listening);
    if (!http) {
        *problem = text_errno("cannot listen on %s port %ld", options->host, options->port);
        free(transport);
        return NULL;
    }
    *transport = (struct http_transport){
        .base = base,
        .server = server,
        .options = *options,
        .http = http,
        .sse.server = server,
        .drain_tick = clock_timer(base, on_drain_tick, transport),
    };
    announce(transport);
    return transport;
}

void http_transport_drain(struct http_transport *transport)
{
    if (transport->is_draining) {
        event_base_loopbreak(transport->base); /* asked twice */
        return;
    }
    http_server_stop_listening(transport->http);
    transport->is_draining = true;
    transport->drain_deadline = clock_ms() + transport->options.grace_seconds * 1000;
    clock_arm(transport->drain_tick, 0);
}

void http_transport_free(struct http_transport *transport)
{
    http_server_free(transport->http);
    mcp_server_cancel_all(transport->server);
    clock_release(&transport->drain_tick);
    free(transport);
}
