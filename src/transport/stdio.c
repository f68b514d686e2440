#include "transport/stdio.h"

#include <event2/buffer.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/utf8.h"
#include "mcp/message.h"

/* With this much unread, no more requests are taken. Running calls go on, to their deadlines. */
enum { BACKLOG = 1 * MIB, LAST_WORDS_MS = 2000, HANG_UP_CHECK_MS = 500 };

struct stdio_transport {
    struct event_base *base;
    struct mcp_session *session;
    struct event *readable, *writable, *hang_up_check;
    struct buf input;
    size_t searched; /* so much of the input has no line end */
    bool skipping;   /* the rest of a line that was too long */
    struct evbuffer *output;
    int output_flags;
};

static bool is_behind(const struct stdio_transport *transport)
{
    return evbuffer_get_length(transport->output) > BACKLOG;
}

/* Returns false if the client is gone. */
static bool flush(struct stdio_transport *transport)
{
    while (evbuffer_get_length(transport->output))
        if (evbuffer_write(transport->output, STDOUT_FILENO) < 0)
            return fd_would_block() && event_add(transport->writable, NULL) == 0;
    return true;
}

static void send_line(struct stdio_transport *transport, const struct buf *message)
{
    evbuffer_add(transport->output, message->data, message->len);
    evbuffer_add(transport->output, "\n", 1);
    if (!flush(transport))
        event_base_loopbreak(transport->base);
}

static bool send_message(void *arg, const struct buf *message, bool essential)
{
    if (essential || !is_behind(arg))
        send_line(arg, message);
    return true;
}

static void send_reply(void *arg, const struct mcp_reply *reply)
{
    if (reply->text.len)
        send_line(arg, &reply->text);
}

static void take_line(struct stdio_transport *transport, const char *line, size_t len)
{
    if (text_starts(line, UTF8_BOM)) {
        line += strlen(UTF8_BOM);
        len -= strlen(UTF8_BOM);
    }
    if (strspn(line, " \t\r") < len)
        mcp_server_receive(transport->session, NULL, line, len,
                           (struct mcp_sink){send_message, send_reply, transport});
}

static void take_lines(struct stdio_transport *transport)
{
    struct buf *input = &transport->input;
    size_t start = 0;
    while (!is_behind(transport) && transport->searched < input->len) {
        const char *end =
            memchr(input->data + transport->searched, '\n', input->len - transport->searched);
        size_t stop = end ? (size_t)(end - input->data) : input->len;
        transport->searched = stop + (end != NULL);
        if (!end && !transport->skipping && stop - start <= MCP_MAX_MESSAGE)
            break;
        if (!transport->skipping)
            take_line(transport, input->data + start, stop - start);
        transport->skipping = !end;
        start = transport->searched;
    }
    buf_consume(input, start);
    transport->searched -= start;
    if (!input->len)
        buf_free(input);
    if (is_behind(transport)) {
        event_del(transport->readable);
        clock_arm(transport->hang_up_check, HANG_UP_CHECK_MS);
    }
}

static void on_readable(int fd, short what, void *arg)
{
    struct stdio_transport *transport = arg;
    ssize_t got = fd_read_some(fd, &transport->input);
    if (got < 0 && fd_would_block())
        return;
    if (got <= 0) {
        buf_add_char(&transport->input, '\n');
        event_base_loopbreak(transport->base);
    }
    take_lines(transport);
}

static void on_writable(int fd, short what, void *arg)
{
    struct stdio_transport *transport = arg;
    if (!flush(transport)) {
        event_base_loopbreak(transport->base);
    } else if (!is_behind(transport)) {
        event_del(transport->hang_up_check);
        event_add(transport->readable, NULL);
        take_lines(transport);
    }
}

/* While nothing is read from stdin, its end would go unnoticed. */
static void on_hang_up_check(int fd, short what, void *arg)
{
    struct stdio_transport *transport = arg;
    if (fd_poll(STDIN_FILENO, POLLIN, 0) & POLLHUP)
        mcp_session_cancel_all(transport->session);
    clock_arm(transport->hang_up_check, HANG_UP_CHECK_MS);
}

struct stdio_transport *stdio_transport_new(struct event_base *base, struct mcp_server *server)
{
    struct stdio_transport *transport = mem_alloc(sizeof *transport);
    *transport = (struct stdio_transport){
        .base = base,
        .session = mcp_session_open(server, "stdio"),
        .readable = clock_watch(base, STDIN_FILENO, on_readable, transport),
        .writable = mem_check(event_new(base, STDOUT_FILENO, EV_WRITE, on_writable, transport)),
        .hang_up_check = clock_timer(base, on_hang_up_check, transport),
        .output = mem_check(evbuffer_new()),
        .output_flags = fcntl(STDOUT_FILENO, F_GETFL),
    };
    /* A terminal is shared with the user's shell, which would suffer from the flag. */
    if (!isatty(STDOUT_FILENO))
        fd_set_nonblocking(STDOUT_FILENO);
    return transport;
}

void stdio_transport_free(struct stdio_transport *transport)
{
    mcp_session_cancel_all(transport->session);
    mcp_session_release(transport->session);
    while (evbuffer_get_length(transport->output) &&
           fd_poll(STDOUT_FILENO, POLLOUT, LAST_WORDS_MS) && flush(transport))
        continue;
    fcntl(STDOUT_FILENO, F_SETFL, transport->output_flags);
    clock_release(&transport->readable);
    clock_release(&transport->writable);
    clock_release(&transport->hang_up_check);
    evbuffer_free(transport->output);
    buf_free(&transport->input);
    free(transport);
}
