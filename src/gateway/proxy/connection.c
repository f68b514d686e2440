#include "gateway/proxy/connection.h"

#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#include "base/text.h"
#include "gateway/admission.h"
#include "gateway/control.h"
#include "gateway/exchange.h"
#include "gateway/proxy/claims.h"
#include "gateway/proxy/destination.h"
#include "gateway/proxy/refusal.h"
#include "gateway/proxy/tunnel.h"
#include "gateway/route.h"
#include "gateway/undo/undo.h"
#include "net/proxy.h"

enum { MAX_MESSAGE = 2 * HTTP_MAX_HEAD };
/* For each wait within a head or a handshake, for the upstream to take a connection, and for a
 * client to finish sending what nobody wants. An idle connection has no limit. */
enum { PATIENCE_MS = 10000, CONNECT_MS = 60000, LINGER_MS = 2000 };

#define TOO_MANY "a program has more than the limit of 512 connections open at once."
/* plugin/script/node.js starts its TLS without waiting, and so wants no answer to its CONNECT. */
#define NO_ANSWER_HEADER "X-Aws-Mcp-No-Answer"
/* plugin/script/sending.py needs neither a CONNECT nor TLS, and says where each request goes. */
#define ORIGIN_HEADER "X-Aws-Mcp-Origin"

struct connection {
    struct permit *permit;
    struct program program;
    struct downstream client;
    const char *password; /* NULL if there is none, or once it has been given */
    bool is_one_too_many;
    /* Where all requests go, once a CONNECT or the address has said so. Until then, no host. */
    struct url origin;
    bool is_by_address;
    bool was_reset; /* by the host of a tunnel, which the client must not take for a whole reply */
};

static void write_text(struct connection *connection, const char *text)
{
    downstream_write(&connection->client, text, strlen(text));
}

/* For what is no request to AWS. Returns false, as each step does that ends the connection. */
static bool turn_down(struct connection *connection, const char *status, const char *reason)
{
    AUTO_FREE char *response =
        text_format("HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
                    "Connection: close\r\n\r\naws-mcp: %s\n",
                    status, strlen("aws-mcp: \n") + strlen(reason), reason);
    write_text(connection, response);
    return false;
}

static bool turn_down_as_malformed(struct connection *connection, const char *reason)
{
    if (!connection->password)
        program_hint(&connection->program, text_format("the proxy was sent nonsense: %s", reason),
                     false);
    return turn_down(connection, "400 Bad Request", reason);
}

static bool take_head(struct connection *connection, struct http_head *head)
{
    struct downstream *client = &connection->client;
    enum http_parse result;
    while ((result = connection->origin.host
                         ? http_head_take_request(&client->input, head)
                         : http_head_take_proxy_request(&client->input, head)) == HTTP_INCOMPLETE) {
        /* Another protocol may never send a line's end. */
        char first = buf_text(&client->input)[0];
        if (client->input.len && (first < 'A' || first > 'Z'))
            return turn_down_as_malformed(connection, "this is no HTTP.");
        bool is_idle = !client->input.len && !connection->password;
        if (!downstream_read(client, is_idle ? WAIT_FOR_EVER : PATIENCE_MS))
            return false;
    }
    AUTO_JSON *fault = exchange_check_head(result);
    return !fault || turn_down_as_malformed(connection, json_text_or_empty(fault, "reason"));
}

static bool check_password(struct connection *connection, const struct http_head *head)
{
    if (connection->password && !proxy_is_authorized(head, connection->password))
        return turn_down(connection,
                         "407 Proxy Authentication Required\r\nProxy-Authenticate: Basic",
                         "this proxy belongs to one call, and takes the password in HTTPS_PROXY.");
    connection->password = NULL;
    return true;
}

/* An error would be saved as the file by a program such as curl, so a request gets no response. */
static bool keep_closed(struct connection *connection, const struct url *url, bool is_connect)
{
    AUTO_FREE char *reason = destination_advice(connection->permit, url);
    AUTO_FREE char *entry = destination_entry(url);
    permit_report(connection->permit, json_pack("{so so}", "host_advice", json_text(reason),
                                                "closed_host", json_text(entry)));
    return is_connect && turn_down(connection, "403 Forbidden", reason);
}

/* The tunnel starts with `first`, unless that is NULL. With `answers`, a CONNECT awaits a reply. */
static bool carry_tunnel(struct connection *connection, const struct url *url,
                         const struct http_head *first, bool answers)
{
    if (connection->is_one_too_many) {
        program_hint(&connection->program, text_copy(TOO_MANY), true);
        return answers && turn_down(connection, "429 Too Many Requests", TOO_MANY);
    }
    struct upstream *upstream = tunnel_open(&connection->program, url);
    if (!upstream)
        return answers && turn_down(connection, "502 Bad Gateway", "the tunnel cannot be opened.");
    if (answers)
        write_text(connection, "HTTP/1.1 200 OK\r\n\r\n");
    if (first) {
        AUTO_BUF unsent = connection->client.input;
        connection->client.input = (struct buf){0};
        http_head_write(first, &connection->client.input);
        buf_add(&connection->client.input, buf_text(&unsent), unsent.len);
    }
    connection->was_reset = !tunnel_carry(&connection->client, upstream);
    return false;
}

/* From here on the client speaks to `origin`, with or without TLS. */
static bool begin_reading(struct connection *connection)
{
    struct downstream *client = &connection->client;
    if (!client->input.len && !downstream_read(client, WAIT_FOR_EVER))
        return false;
    connection->origin.is_secure = downstream_wants_tls(client);
    struct authority *authority = connection->permit->authority;
    if (!connection->origin.is_secure ||
        (authority &&
         downstream_start_tls(client, authority, connection->origin.host, PATIENCE_MS)))
        return true;
    program_hint(&connection->program,
                 text_format("a program's TLS handshake for %s failed. It has to trust the CA in "
                             "the file that AWS_CA_BUNDLE names, since the server signs its "
                             "requests. Java needs a trust store with that file in it.",
                             connection->origin.host),
                 false);
    return false;
}

static bool serve_connect(struct connection *connection, const struct http_head *head)
{
    struct url *origin = &connection->origin;
    AUTO_FREE char *text = text_format("https://%s", head->target);
    if (!text_matches_one_of(head->target, WORDS("*:[0-9]*")) || !url_parse(text, origin) ||
        origin->user_info || *origin->rest)
        return turn_down_as_malformed(connection, "a CONNECT takes a host and a port.");
    bool answers = !http_head_get(head, NO_ANSWER_HEADER);
    enum destination destination = destination_of(connection->permit, origin);
    if (destination == DESTINATION_CLOSED)
        return keep_closed(connection, origin, answers);
    if (destination == DESTINATION_TUNNEL)
        return carry_tunnel(connection, origin, NULL, answers);
    if (answers)
        write_text(connection, "HTTP/1.1 200 OK\r\n\r\n");
    return begin_reading(connection);
}

/* The program may have known the address as localhost. */
static bool serve_address(struct connection *connection, const char *address)
{
    struct url *origin = &connection->origin;
    AUTO_FREE char *text = text_format("https://%s", address);
    if (!url_parse(text, origin))
        return false;
    connection->is_by_address = true;
    struct url by_name = {.is_secure = true, .host = "localhost", .port = origin->port};
    enum destination first = destination_of(connection->permit, origin);
    enum destination second = destination_of(connection->permit, &by_name);
    if (first == DESTINATION_READ || second == DESTINATION_READ)
        return begin_reading(connection);
    if (first == DESTINATION_CLOSED && second == DESTINATION_CLOSED)
        return keep_closed(connection, origin, false);
    return carry_tunnel(connection, first == DESTINATION_TUNNEL ? origin : &by_name, NULL, false);
}

/* The scheme and the host of a request whose target is only a path, allocated; or NULL. */
static char *origin_of(const struct connection *connection, const struct http_head *head)
{
    const struct url *origin = &connection->origin;
    if (!origin->host)
        return head->target[0] == '/' ? text_copy(http_head_get(head, ORIGIN_HEADER)) : NULL;
    const char *named = connection->is_by_address ? http_head_get(head, "Host") : NULL;
    return named ? text_format("http%s://%s", origin->is_secure ? "s" : "", named)
                 : url_with_target(origin, "");
}

/* Fills in the request's URL, and leaves only the path and the query in its target. */
static bool locate(struct request *request, const char *origin)
{
    struct http_head *head = &request->head;
    if (!url_parse(origin ? origin : head->target, &request->url) || request->url.user_info)
        return false;
    if (origin)
        return !*request->url.rest;
    free(head->target);
    head->target = url_target(&request->url);
    return !request->url.is_secure;
}

/* Returns whether the connection can take another request. */
static bool conclude(struct connection *connection, const struct request *request,
                     const json_t *outcome)
{
    const char *name = json_text_at(outcome, "outcome");
    if (text_equal(name, "refused")) {
        AUTO_BUF response = {0};
        permit_report(connection->permit,
                      json_pack("{sO}", "refusal", json_object_get(outcome, "reason")));
        refusal_write(request, json_text_or_empty(outcome, "reason"), &response);
        downstream_write(&connection->client, response.data, response.len);
    } else if (!text_is_one_of(name, WORDS("answered", route_fault_name(UPSTREAM_CLOSED)))) {
        /* With no response, an SDK retries as it would after the same fault of its own. */
        program_hint(&connection->program,
                     route_advice(&request->url, name, json_text_at(outcome, "detail")), false);
    }
    const char *wish = http_head_get(&request->head, "Connection");
    return text_equal(name, "answered") && !json_is_true(json_object_get(outcome, "is_cut_off")) &&
           !(wish && strcasecmp(wish, "close") == 0);
}

static bool serve_request(struct connection *connection, struct request *request)
{
    struct permit *permit = connection->permit;
    AUTO_FREE char *origin = origin_of(connection, &request->head);
    if (!locate(request, origin))
        return turn_down_as_malformed(connection,
                                      "a request needs a plain http URL, or a CONNECT.");
    http_head_set(&request->head, ORIGIN_HEADER, NULL);
    AUTO_JSON *claims = claims_take(permit->parts->table, &request->url, &request->head);
    request->message = claims;
    enum destination destination =
        origin ? DESTINATION_READ : destination_of(permit, &request->url);
    const char *authorization = http_head_get(&request->head, "Authorization");
    if (destination == DESTINATION_CLOSED &&
        !(authorization && text_starts(authorization, "AWS4-")))
        return keep_closed(connection, &request->url, false);
    if (destination == DESTINATION_TUNNEL) {
        /* The client's next request on this connection might be for another host. */
        http_head_set(&request->head, "Connection", "close");
        return carry_tunnel(connection, &request->url, &request->head, false);
    }
    request->obstacle = connection->is_one_too_many ? TOO_MANY : NULL;
    bool is_last = permit->state.connections > CONNECTION_MAX_KEPT;
    AUTO_JSON *outcome = exchange_run(
        request, (struct exchange_options){CONNECT_MS, WAIT_FOR_EVER, .is_last = is_last});
    return conclude(connection, request, outcome) && !is_last;
}

static struct request new_request(struct connection *connection)
{
    struct request request = REQUEST_OF(connection->permit, NULL, connection->client.fd);
    request.client = &connection->client;
    request.program = &connection->program;
    return request;
}

static bool serve_next(struct connection *connection)
{
    AUTO_REQUEST request = new_request(connection);
    if (!take_head(connection, &request.head) || !check_password(connection, &request.head))
        return false;
    return text_equal(request.head.method, "CONNECT") ? serve_connect(connection, &request.head)
                                                      : serve_request(connection, &request);
}

static void serve_presigning(struct connection *connection)
{
    struct downstream *client = &connection->client;
    while (!memchr(client->input.data, '\n', client->input.len) &&
           client->input.len <= MAX_MESSAGE && downstream_read(client, PATIENCE_MS))
        continue;
    AUTO_JSON *message = json_loadb(client->input.data, client->input.len, 0, NULL);
    struct request request = new_request(connection);
    request.message = message;
    permit_answer(connection->permit, client->fd, admission_of_url(&request));
}

static void serve(struct connection *connection, const char *address)
{
    struct downstream *client = &connection->client;
    if (!address && !downstream_read(client, connection->password ? PATIENCE_MS : WAIT_FOR_EVER))
        return;
    if (!address && !connection->password && client->input.data[0] == '{')
        serve_presigning(connection);
    else if (!address || serve_address(connection, address))
        while (serve_next(connection))
            continue;
    if (connection->was_reset)
        return;
    /* Closing with input unread would reset the connection, and the client lose the response. */
    downstream_end_output(client);
    while (!connection->password && downstream_read(client, LINGER_MS))
        buf_truncate(&client->input, 0);
}

void connection_serve(void *arg, struct fd_map *fds)
{
    struct permit *permit = arg;
    AUTO_JSON *message = control_hear(fds->here[0], MAX_MESSAGE, permit->link);
    control_hang_up(&fds->here[0]);
    if (!message || fds->count != 2)
        return;
    struct connection connection = {
        .permit = permit,
        .program = {permit, json_object_get(message, "program"),
                    json_object_get(message, "misled")},
        .client = {fds->here[1], permit->link},
        .password = json_text_at(message, "password"),
        .is_one_too_many = ++permit->state.connections > CONNECTION_MAX_SERVED,
    };
    if (json_object_get(message, "undo"))
        undo_serve(&connection.program, json_object_get(message, "undo"), fds->here[1]);
    else
        serve(&connection, json_text_at(message, "address"));
    if (connection.was_reset) {
        struct linger at_once = {.l_onoff = true};
        setsockopt(fds->here[1], SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
        fd_close(&fds->here[1]);
    }
    permit->state.connections--;
    url_free(&connection.origin);
    downstream_free(&connection.client);
    program_free(&connection.program);
}

void connection_turn_away(void *arg, struct fd_map *fds)
{
    static const char response[] = "HTTP/1.1 429 Too Many Requests\r\nContent-Length: 0\r\n"
                                   "Connection: close\r\n\r\n";
    program_hint(&(struct program){arg}, text_copy(TOO_MANY), true);
    send(fds->here[fds->count - 1], response, strlen(response), MSG_DONTWAIT);
}
