#include "commands/console/web.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <string.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"

enum { MAX_CONNECTIONS = 100, PATIENCE_SECONDS = 10 };

/* Trusted types leave the page no way to turn a text into markup. */
#define FIXED_HEADERS                                                                              \
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "           \
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "                    \
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"         \
    "X-Content-Type-Options: nosniff\r\nCross-Origin-Opener-Policy: same-origin\r\n"               \
    "Cross-Origin-Resource-Policy: same-origin\r\nReferrer-Policy: same-origin\r\n"                \
    "Cache-Control: no-store\r\nConnection: close\r\n"

struct web_request {
    TAILQ_ENTRY(web_request) link;
    struct web *web;
    struct bufferevent *stream;
    struct buf input;
    struct http_head head;
    bool is_held;
};

struct web {
    int listener, port;
    struct event *watch;
    web_handler *handle;
    void *arg;
    TAILQ_HEAD(, web_request) requests; /* the oldest first */
    size_t count;
};

static void request_free(struct web_request *request)
{
    TAILQ_REMOVE(&request->web->requests, request, link);
    request->web->count--;
    bufferevent_free(request->stream);
    buf_free(&request->input);
    http_head_free(&request->head);
    free(request);
}

static void on_written(struct bufferevent *stream, void *request)
{
    request_free(request);
}

static void on_end(struct bufferevent *stream, short what, void *request)
{
    request_free(request);
}

void web_respond(struct web_request *request, const char *status, const char *type,
                 const char *body)
{
    request->is_held = false;
    bufferevent_disable(request->stream, EV_READ);
    bufferevent_setcb(request->stream, NULL, on_written, on_end, request);
    evbuffer_add_printf(bufferevent_get_output(request->stream),
                        "HTTP/1.1 %s\r\n" FIXED_HEADERS "Content-Type: %s; charset=utf-8\r\n"
                        "Content-Length: %zu\r\n\r\n%s",
                        status, type, strlen(body), body);
}

/* It goes on reading, and so notices when the browser leaves. */
void web_hold(struct web_request *request)
{
    request->is_held = true;
    bufferevent_setcb(request->stream, on_written, NULL, on_end, request);
    bufferevent_set_timeouts(request->stream, NULL, &(struct timeval){PATIENCE_SECONDS});
}

void web_retry_held(struct web *web)
{
    struct web_request *request;
    TAILQ_FOREACH (request, &web->requests, link)
        if (request->is_held)
            web->handle(web->arg, request, &request->head);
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

static void on_input(struct bufferevent *stream, void *arg)
{
    struct web_request *request = arg;
    size_t len = evbuffer_get_length(bufferevent_get_input(stream));
    buf_extend(&request->input, bufferevent_read(stream, buf_reserve(&request->input, len), len));
    enum http_parse result = http_head_take_request(&request->input, &request->head);
    if (result == HTTP_INCOMPLETE)
        return;
    if (result != HTTP_COMPLETE)
        web_respond(request, "400 Bad Request", "text/plain", "This is no well-formed request.\n");
    else if (!is_from_the_page(request->web, &request->head))
        web_respond(request, "403 Forbidden", "text/plain",
                    "This Host or Origin is not allowed.\n");
    else
        request->web->handle(request->web->arg, request, &request->head);
}

/* Only a page with a token gets a request held, so strangers cannot crowd that page out. */
static void make_room(struct web *web)
{
    struct web_request *oldest = TAILQ_FIRST(&web->requests);
    while (oldest->is_held && TAILQ_NEXT(oldest, link))
        oldest = TAILQ_NEXT(oldest, link);
    request_free(oldest);
}

static void on_connection(int listener, short what, void *arg)
{
    struct web *web = arg;
    int fd = fd_accept(listener);
    if (fd < 0)
        return;
    if (web->count == MAX_CONNECTIONS)
        make_room(web);
    struct web_request *request = mem_alloc(sizeof *request);
    request->web = web;
    request->stream =
        mem_check(bufferevent_socket_new(event_get_base(web->watch), fd, BEV_OPT_CLOSE_ON_FREE));
    TAILQ_INSERT_TAIL(&web->requests, request, link);
    web->count++;
    struct timeval patience = {PATIENCE_SECONDS};
    bufferevent_set_timeouts(request->stream, &patience, &patience);
    bufferevent_setcb(request->stream, on_input, NULL, on_end, request);
    bufferevent_enable(request->stream, EV_READ);
}

struct web *web_open(struct event_base *base, int *port, web_handler *handle, void *arg)
{
    int listener = fd_listen_tcp("127.0.0.1", port);
    if (listener < 0)
        return NULL;
    fd_set_nonblocking(listener);
    struct web *web = mem_alloc(sizeof *web);
    *web =
        (struct web){listener, *port, clock_watch(base, listener, on_connection, web), handle, arg};
    TAILQ_INIT(&web->requests);
    return web;
}

void web_close(struct web *web)
{
    for (struct web_request *request = TAILQ_FIRST(&web->requests), *next; request;
         request = next) {
        next = TAILQ_NEXT(request, link);
        request_free(request);
    }
    clock_release(&web->watch);
    fd_close(&web->listener);
    free(web);
}
