/* The input is what a client writes to stdin. However it is divided into reads, the replies are
 * those that the server gives when it is handed the lines one by one. */
#include "echo_server.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/os.h"
#include "mcp/message.h"
#include "transport/stdio.h"

/* Only an input of just this size has its first line padded past the limit, since that is slow. */
enum { SIZE_TO_PAD = 100, PADDED_PIECE = 4 * KIB };

static void add_reply(void *replies, const struct mcp_reply *reply)
{
    if (reply->text.len)
        buf_printf(replies, "%s\n", reply->text.data);
}

static void answer_line_by_line(const struct buf *input, struct buf *replies)
{
    struct echo_server echo;
    echo_server_start(&echo);
    struct mcp_session *session = mcp_session_open(echo.server, "lines");
    for (const char *line = buf_text(input), *last = line + input->len, *end; line < last;
         line = end + 1) {
        end = memchr(line, '\n', (size_t)(last - line));
        end = end ? end : last;
        line += text_starts(line, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
        if (line + strspn(line, " \t\r") < end)
            mcp_server_receive(session, NULL, line, (size_t)(end - line),
                               (struct mcp_sink){.finish = add_reply, .arg = replies});
    }
    mcp_session_release(session);
    echo_server_stop(&echo);
}

static void take_output(int client, struct buf *replies)
{
    while (fd_read_some(client, replies) > 0)
        continue;
}

static void answer_over_stdio(const struct buf *input, size_t piece, struct buf *replies)
{
    int ends[2];
    require(os_socket_pair(ends));
    AUTO_FD client = ends[0];
    AUTO_FD server = ends[1];
    require(dup2(server, STDIN_FILENO) >= 0 && dup2(server, STDOUT_FILENO) >= 0);
    fd_set_nonblocking(client);
    struct echo_server echo;
    echo_server_start(&echo);
    struct stdio_transport *transport = stdio_transport_new(echo.base, echo.server);
    size_t sent = 0;
    while (!event_base_got_break(echo.base)) {
        size_t left = input->len - sent;
        ssize_t wrote = left ? write(client, input->data + sent, left < piece ? left : piece) : 0;
        sent += wrote > 0 ? (size_t)wrote : 0;
        if (!left)
            shutdown(client, SHUT_WR);
        event_base_loop(echo.base, EVLOOP_NONBLOCK);
        take_output(client, replies);
    }
    stdio_transport_free(transport);
    take_output(client, replies);
    echo_server_stop(&echo);
}

static void pad_first_line(struct buf *input, const char *data, size_t size)
{
    const char *end = memchr(data, '\n', size);
    size_t len = end ? (size_t)(end - data) : size, padding = MCP_MAX_MESSAGE + 2 * PADDED_PIECE;
    AUTO_FREE char *filler = mem_alloc(padding);
    buf_add(input, data, len);
    buf_add(input, memset(filler, 'x', padding), padding);
    buf_add(input, data + len, size - len);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    /* The order of delayed replies rightly depends on how the input is divided. */
    if (memmem(data, size, "later", strlen("later")))
        return -1;
    AUTO_BUF input = {0};
    AUTO_BUF expected = {0};
    AUTO_BUF replies = {0};
    if (size == SIZE_TO_PAD)
        pad_first_line(&input, data, size);
    else
        buf_add(&input, data, size);
    answer_line_by_line(&input, &expected);
    answer_over_stdio(&input, size == SIZE_TO_PAD ? PADDED_PIECE : 1 + size % 61, &replies);
    require(text_equal(buf_text(&replies), buf_text(&expected)));
    return 0;
}
