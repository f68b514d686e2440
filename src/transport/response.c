#include "transport/response.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "mcp/message.h"

enum { KEEP_ALIVE_MS = 10000, BEHIND = 64 * KIB, HOPELESSLY_BEHIND = 32 * MIB };

struct response {
    struct evhttp_request *request;
    struct connection *connection;
    struct event *keep_alive;
    void (*gone)(void *arg);
    void *gone_arg;
};

static void response_free(struct response *response)
{
    clock_release(&response->keep_alive);
    free(response);
}

static void on_closed(void *arg)
{
    struct response response = *(struct response *)arg;
    response_free(arg);
    /* After a failure evhttp has let go of the request, and this call is what frees it. */
    if (!evhttp_request_get_connection(response.request))
        evhttp_send_reply_end(response.request);
    if (response.gone)
        response.gone(response.gone_arg);
}

struct response *response_new(struct connections *connections, struct evhttp_request *request)
{
    struct response *response = mem_alloc(sizeof *response);
    response->request = request;
    response->connection = connection_begin(connections, request);
    connection_on_close(response->connection, on_closed, response);
    return response;
}

const char *response_request_header(const struct response *response, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(response->request), name);
}

const char *response_request_body(const struct response *response, size_t *len)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(response->request);
    *len = evbuffer_get_length(body);
    return *len ? mem_check(evbuffer_pullup(body, -1)) : "";
}

enum evhttp_cmd_type response_request_method(const struct response *response)
{
    return evhttp_request_get_command(response->request);
}

const struct evhttp_uri *response_request_uri(const struct response *response)
{
    return evhttp_request_get_evhttp_uri(response->request);
}

void response_add_header(struct response *response, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(response->request), name, value);
}

void response_on_gone(struct response *response, void (*gone)(void *arg), void *arg)
{
    response->gone = gone;
    response->gone_arg = arg;
}

void response_send(struct response *response, int status, const char *json)
{
    if (*json) {
        response_add_header(response, "Content-Type", "application/json");
        evbuffer_add(evhttp_request_get_output_buffer(response->request), json, strlen(json));
    }
    connection_end(response->connection);
    evhttp_send_reply(response->request, status, NULL, NULL);
    response_free(response);
}

void response_refuse(struct response *response, int status, const char *message)
{
    const char *version = response_request_header(response, "MCP-Protocol-Version");
    AUTO_BUF json = {0};
    mcp_message_error(&json, mcp_revision_named(version), NULL, MCP_INVALID_REQUEST, message, NULL);
    response_send(response, status, buf_text(&json));
}

static void send_chunk(const struct response *response, const char *const *pieces, bool essential)
{
    size_t backlog = connection_backlog(response->connection);
    if (backlog > HOPELESSLY_BEHIND)
        connection_drop(response->connection);
    if (backlog > (essential ? HOPELESSLY_BEHIND : BEHIND))
        return;
    struct evbuffer *chunk = mem_check(evbuffer_new());
    for (; *pieces; pieces++)
        evbuffer_add(chunk, *pieces, strlen(*pieces));
    evhttp_send_reply_chunk(response->request, chunk);
    evbuffer_free(chunk);
}

static void on_keep_alive(int fd, short what, void *arg)
{
    struct response *response = arg;
    send_chunk(response, WORDS(": keep-alive\n\n"), false);
    clock_arm(response->keep_alive, KEEP_ALIVE_MS);
}

void response_start_stream(struct response *response)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(response->request);
    evbuffer_drain(body, evbuffer_get_length(body));
    response_add_header(response, "Content-Type", "text/event-stream");
    response_add_header(response, "Cache-Control", "no-cache");
    response_add_header(response, "X-Accel-Buffering", "no");
    evhttp_send_reply_start(response->request, HTTP_OK, NULL);
    struct evhttp_connection *http = evhttp_request_get_connection(response->request);
    response->keep_alive = clock_timer(evhttp_connection_get_base(http), on_keep_alive, response);
    clock_arm(response->keep_alive, KEEP_ALIVE_MS);
}

void response_send_event(struct response *response, const char *name, const char *data,
                         bool essential)
{
    send_chunk(response, WORDS("event: ", name, "\ndata: ", data, "\n\n"), essential);
}

void response_end_stream(struct response *response)
{
    connection_end(response->connection);
    evhttp_send_reply_end(response->request);
    response_free(response);
}
