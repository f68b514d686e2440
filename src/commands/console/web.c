#include "commands/console/web.h"

#include "base/text.h"
#include "net/http_server.h"

enum { MAX_CONNECTIONS = 100, PATIENCE_SECONDS = 10 };

static const char *const fixed_headers[][2] = {
    /* Trusted types leave the page no way to turn a text into markup. */
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
    {"Connection", "close"},
};

struct held_request {
    LIST_ENTRY(held_request) link;
    struct http_connection *request;
};

struct web {
    struct http_server *server;
    int port;
    web_handler *handle;
    void *arg;
    LIST_HEAD(, held_request) held; /* the newest first */
};

void web_respond(struct http_connection *request, enum http_status status, const char *type,
                 const char *body)
{
    for (size_t i = 0; i < COUNT_OF(fixed_headers); i++)
        http_connection_add_header(request, fixed_headers[i][0], fixed_headers[i][1]);
    AUTO_FREE char *content_type = text_format("%s; charset=utf-8", type);
    http_connection_add_header(request, "Content-Type", content_type);
    http_connection_reply(request, status, body);
}

static void forget(void *arg)
{
    struct held_request *held = arg;
    LIST_REMOVE(held, link);
    free(held);
}

void web_hold(struct web *web, struct http_connection *request)
{
    struct held_request *held = mem_alloc(sizeof *held);
    held->request = request;
    LIST_INSERT_HEAD(&web->held, held, link);
    http_connection_on_gone(request, forget, held);
}

/* A request that is held again goes to the start of the list, which this has passed. */
void web_retry_held(struct web *web)
{
    for (struct held_request *held = LIST_FIRST(&web->held), *next; held; held = next) {
        next = LIST_NEXT(held, link);
        struct http_connection *request = held->request;
        forget(held);
        web->handle(web->arg, request, http_connection_head(request));
    }
}

/* A site can point a name of its own at 127.0.0.1, and any page can send a POST there. */
static bool is_from_the_page(const struct web *web, const struct http_head *head)
{
    const char *host = http_head_get(head, "Host"), *origin = http_head_get(head, "Origin");
    AUTO_FREE char *by_address = text_format("127.0.0.1:%d", web->port);
    AUTO_FREE char *by_name = text_format("localhost:%d", web->port);
    if (!text_equal(host, by_address) && !text_equal(host, by_name))
        return false;
    AUTO_FREE char *own_origin = text_format("http://%s", host);
    return origin ? text_equal(origin, own_origin) : text_equal(head->method, "GET");
}

static void on_refusal(void *arg, struct http_connection *request, enum http_status status,
                       const char *message)
{
    AUTO_FREE char *line = text_format("%s\n", message);
    web_respond(request, status, "text/plain", line);
}

static void on_request(void *arg, struct http_connection *request, const struct buf *body)
{
    struct web *web = arg;
    const struct http_head *head = http_connection_head(request);
    if (is_from_the_page(web, head))
        web->handle(web->arg, request, head);
    else
        on_refusal(web, request, HTTP_FORBIDDEN, "This Host or Origin is not allowed.");
}

struct web *web_open(struct event_base *base, int *port, web_handler *handle, void *arg)
{
    struct web *web = mem_alloc(sizeof *web);
    /* A full server makes room, but keeps the requests that are held. Only a page with a token has
     * those, so strangers cannot crowd that page out. */
    struct http_server_options options = {
        .host = "127.0.0.1",
        .port = *port,
        .idle_seconds = PATIENCE_SECONDS,
        .max_connections = MAX_CONNECTIONS,
        .handler = {.handle = on_request, .refuse = on_refusal, .arg = web},
    };
    struct http_server *server = http_server_new(base, &options);
    if (!server) {
        free(web);
        return NULL;
    }
    *port = http_server_port(server);
    *web = (struct web){server, *port, handle, arg};
    return web;
}

void web_close(struct web *web)
{
    http_server_free(web->server);
    free(web);
}
