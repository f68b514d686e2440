/* The states of a connection:
 *
 *     READING --> HANDLING --> (STREAMING) --> FLUSHING --> READING, LINGERING or closed
 *
 * READING    A request is arriving, and the idle timer runs.
 * HANDLING   The handler has the request. The socket is still read, to notice a client that leaves.
 * STREAMING  Likewise, but the reply has started, and the timer is for the heartbeat.
 * FLUSHING   The reply is complete, and the idle timer runs again. Nothing is read until the reply
 *            has been written, so a client that does not read cannot make replies pile up.
 * LINGERING  A refusal has been written. Input is discarded until the client closes or the timer
 *            fires, because closing with unread input would reset the connection and could cost
 *            the client the reply.
 *
 * Only the loop's callbacks write to the socket or close it. What a handler calls just adds to the
 * output and wakes them. */
#include "net/http_connection.h"

#include <event2/buffer.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "net/http_request.h"

enum { MAX_HELD = 128 * MIB, ALWAYS_ALLOWED = 64 * KIB };
enum { BEHIND = 64 * KIB, HOPELESSLY_BEHIND = 32 * MIB, HEARTBEAT_MS = 10000, DATE_SIZE = 32 };
enum state { READING, HANDLING, STREAMING, FLUSHING, LINGERING };

struct http_connection {
    TAILQ_ENTRY(http_connection) link;
    struct http_connections *all;
    int fd;
    enum state state;
    struct event *readable, *writable, *timer;
    struct buf input, body;
    size_t held; /* its share of all->held */
    struct evbuffer *output;
    struct http_request request;
    struct http_head reply;
    bool keeps_body, sends_chunks, is_last_reply, is_too_far_behind;
    const char *heartbeat;
    void (*gone)(void *arg);
    void *gone_arg;
};

static size_t backlog(const struct http_connection *connection)
{
    return evbuffer_get_length(connection->output);
}

static bool awaits_handler(const struct http_connection *connection)
{
    return connection->state == HANDLING || connection->state == STREAMING;
}

static void start_idle_timer(struct http_connection *connection)
{
    clock_arm(connection->timer, connection->all->idle_seconds * 1000);
}

static void connection_free(struct http_connection *connection)
{
    if (connection->gone)
        connection->gone(connection->gone_arg);
    TAILQ_REMOVE(&connection->all->list, connection, link);
    connection->all->count--;
    connection->all->held -= connection->held;
    clock_release(&connection->readable);
    clock_release(&connection->writable);
    clock_release(&connection->timer);
    fd_close(&connection->fd);
    buf_free(&connection->input);
    buf_free(&connection->body);
    evbuffer_free(connection->output);
    http_request_free(&connection->request);
    http_head_free(&connection->reply);
    free(connection);
}

static void send_text(struct http_connection *connection, const char *text)
{
    if (evbuffer_add(connection->output, text, strlen(text)) < 0)
        mem_check(NULL);
    event_active(connection->writable, EV_WRITE, 0);
}

static void send_head(struct http_connection *connection, enum http_status status)
{
    const struct http_head *request = &connection->request.head;
    struct http_head *reply = &connection->reply;
    connection->is_last_reply = request->is_http_1_0 ||
                                http_head_lists(request, "Connection", "close") ||
                                http_head_lists(reply, "Connection", "close");
    if (connection->is_last_reply)
        http_head_set(reply, "Connection", "close");
    char date[DATE_SIZE];
    evutil_date_rfc1123(date, sizeof date, NULL);
    http_head_add(reply, "Date", date);
    reply->status_line = text_format("HTTP/1.1 %d %s", (int)status, http_status_reason(status));
    AUTO_BUF text = {0};
    http_head_write(reply, &text);
    send_text(connection, text.data);
    http_head_free(reply);
}

static void complete_reply(struct http_connection *connection)
{
    connection->state = FLUSHING;
    connection->gone = NULL;
    start_idle_timer(connection);
}

const struct http_head *http_connection_head(const struct http_connection *connection)
{
    return &connection->request.head;
}

void http_connection_on_gone(struct http_connection *connection, void (*gone)(void *arg), void *arg)
{
    connection->gone = gone;
    connection->gone_arg = arg;
}

void http_connection_add_header(struct http_connection *connection, const char *name,
                                const char *value)
{
    http_head_add(&connection->reply, name, value);
}

void http_connection_reply(struct http_connection *connection, enum http_status status,
                           const char *body)
{
    AUTO_FREE char *length = text_format("%zu", strlen(body));
    if (status != HTTP_NO_CONTENT)
        http_connection_add_header(connection, "Content-Length", length);
    send_head(connection, status);
    if (!text_equal(connection->request.head.method, "HEAD"))
        send_text(connection, body);
    complete_reply(connection);
}

void http_connection_start_stream(struct http_connection *connection, const char *heartbeat)
{
    /* HTTP/1.0 has no chunks. There the end of the connection is the end of the body. */
    connection->sends_chunks = !connection->request.head.is_http_1_0;
    if (connection->sends_chunks)
        http_connection_add_header(connection, "Transfer-Encoding", "chunked");
    send_head(connection, HTTP_OK);
    connection->state = STREAMING;
    connection->heartbeat = heartbeat;
    clock_arm(connection->timer, HEARTBEAT_MS);
}

void http_connection_stream(struct http_connection *connection, const char *const *texts,
                            bool essential)
{
    if (backlog(connection) > HOPELESSLY_BEHIND) {
        connection->is_too_far_behind = true;
        event_active(connection->writable, EV_WRITE, 0);
        return;
    }
    if (backlog(connection) > BEHIND && !essential)
        return;
    size_t len = 0;
    for (const char *const *text = texts; *text; text++)
        len += strlen(*text);
    AUTO_FREE char *size_line = text_format("%zx\r\n", len);
    send_text(connection, connection->sends_chunks ? size_line : "");
    for (; *texts; texts++)
        send_text(connection, *texts);
    send_text(connection, connection->sends_chunks ? "\r\n" : "");
}

void http_connection_end_stream(struct http_connection *connection)
{
    send_text(connection, connection->sends_chunks ? "0\r\n\r\n" : "");
    complete_reply(connection);
}

static void refuse(struct http_connection *connection, enum http_status status, const char *message)
{
    const struct http_handler *handler = &connection->all->handler;
    http_connection_add_header(connection, "Connection", "close");
    handler->refuse(handler->arg, connection, status, message);
}

static void begin_body(struct http_connection *connection)
{
    const struct http_handler *handler = &connection->all->handler;
    const struct http_head *head = &connection->request.head;
    connection->keeps_body = handler->wants_body && handler->wants_body(handler->arg, head);
    if (http_body_is_open(&connection->request.body) && !connection->input.len &&
        !head->is_http_1_0 && http_head_lists(head, "Expect", "100-continue"))
        send_text(connection, "HTTP/1.1 100 Continue\r\n\r\n");
}

static void read_request(struct http_connection *connection)
{
    const struct http_handler *handler = &connection->all->handler;
    struct http_request *request = &connection->request;
    while (http_request_take(request, &connection->input,
                             connection->keeps_body ? &connection->body : NULL))
        if (request->state == HTTP_REQUEST_BODY)
            begin_body(connection);
    if (request->state == HTTP_REQUEST_REFUSED) {
        refuse(connection, request->refusal->status, request->refusal->message);
    } else if (request->state == HTTP_REQUEST_WHOLE) {
        connection->state = HANDLING;
        event_del(connection->timer);
        handler->handle(handler->arg, connection, &connection->body);
    }
}

/* Returns false if the socket has failed. */
static bool flush(struct http_connection *connection)
{
    return !backlog(connection) || evbuffer_write(connection->output, connection->fd) >= 0 ||
           fd_would_block();
}

/* Reads requests from the input and writes replies, until it has to wait. Returns false if the
 * connection is to be closed. */
static bool advance(struct http_connection *connection)
{
    for (;;) {
        if (connection->state == READING)
            read_request(connection);
        if (connection->state != READING)
            buf_free(&connection->body);
        if (connection->is_too_far_behind || !flush(connection))
            return false;
        if (connection->state != FLUSHING || backlog(connection))
            return true;
        if (connection->request.refusal) {
            connection->state = LINGERING;
            return shutdown(connection->fd, SHUT_WR) == 0;
        }
        if (connection->is_last_reply)
            return false;
        http_request_free(&connection->request);
        connection->state = READING;
    }
}

/* Frees what it no longer needs, and counts the rest. Returns false if that is too much. */
static bool settle_memory(struct http_connection *connection)
{
    if (!connection->input.len || connection->state == LINGERING)
        buf_free(&connection->input);
    if (connection->state == STREAMING)
        http_request_free(&connection->request);
    connection->all->held -= connection->held;
    connection->held = connection->input.len + connection->body.len;
    connection->all->held += connection->held;
    return connection->held <= ALWAYS_ALLOWED ||
           (!awaits_handler(connection) && connection->all->held <= MAX_HELD);
}

static void watch(struct event *event, bool is_wanted)
{
    if (is_wanted)
        event_add(event, NULL);
    else
        event_del(event);
}

/* Returns false if the client has finished sending, or the socket has failed. */
static bool receive(struct http_connection *connection)
{
    ssize_t got = fd_read_some(connection->fd, &connection->input);
    return got > 0 || (got < 0 && fd_would_block());
}

static void on_ready(int fd, short what, void *arg)
{
    struct http_connection *connection = arg;
    bool reads = what & EV_READ && connection->state != FLUSHING;
    if ((reads && !receive(connection)) || !advance(connection) || !settle_memory(connection)) {
        connection_free(connection);
        return;
    }
    watch(connection->readable, connection->state != FLUSHING);
    watch(connection->writable, backlog(connection) > 0);
}

static void on_timer(int fd, short what, void *arg)
{
    struct http_connection *connection = arg;
    if (connection->state == STREAMING) {
        http_connection_stream(connection, WORDS(connection->heartbeat), false);
        clock_arm(connection->timer, HEARTBEAT_MS);
    } else {
        connection_free(connection);
    }
}

static struct http_connection *connection_new(struct http_connections *all, int fd)
{
    struct http_connection *connection = mem_alloc(sizeof *connection);
    *connection = (struct http_connection){
        .all = all,
        .fd = fd,
        .readable = clock_watch(all->base, fd, on_ready, connection),
        .writable = mem_check(event_new(all->base, fd, EV_WRITE, on_ready, connection)),
        .timer = clock_timer(all->base, on_timer, connection),
        .output = mem_check(evbuffer_new()),
    };
    TAILQ_INSERT_TAIL(&all->list, connection, link);
    all->count++;
    return connection;
}

void http_connections_add(struct http_connections *all, int fd)
{
    start_idle_timer(connection_new(all, fd));
}

void http_connections_turn_away(struct http_connections *all, int fd, const char *message)
{
    struct http_connection *connection = connection_new(all, fd);
    refuse(connection, HTTP_SERVICE_UNAVAILABLE, message);
    flush(connection);
    connection_free(connection);
}

void http_connections_close_one(struct http_connections *all)
{
    struct http_connection *oldest = TAILQ_FIRST(&all->list);
    while (awaits_handler(oldest) && TAILQ_NEXT(oldest, link))
        oldest = TAILQ_NEXT(oldest, link);
    connection_free(oldest);
}

bool http_connections_have_output(const struct http_connections *all)
{
    const struct http_connection *connection;
    TAILQ_FOREACH (connection, &all->list, link)
        if (backlog(connection))
            return true;
    return false;
}
