/* The input is what a client sends on one connection, to each HTTP transport in turn. Both listen
 * on loopback. The word SESSION stands for the id of an SSE stream that is open meanwhile. */
#include "echo_server.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/log.h"
#include "net/http_request.h"
#include "transport/http.h"

#define TOKEN "t0ken"
#define PLACEHOLDER "SESSION"

enum { MAX_LINES = 1000 };

struct site {
    struct echo_server echo;
    struct http_transport *transport;
    struct sockaddr_in address;
};

static int lowest_free_descriptor(void)
{
    AUTO_FD fd = fd_open_null();
    return fd;
}

static void site_start(struct site *site, bool sse)
{
    static const struct strv none;
    struct http_options options = {
        .host = "127.0.0.1",
        .sse = sse,
        .guard = {.token = TOKEN, .hosts = &none, .origins = &none},
        .idle_seconds = 3600,
    };
    echo_server_start(&site->echo);
    /* The transport only logs its port, but its socket is the next descriptor to be opened. */
    int listener = lowest_free_descriptor();
    char *problem = NULL;
    site->transport = http_transport_new(site->echo.base, site->echo.server, &options, &problem);
    socklen_t size = sizeof site->address;
    require(site->transport &&
            getsockname(listener, (struct sockaddr *)&site->address, &size) == 0);
}

static int site_connect(const struct site *site)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    /* A closed connection holds its port for a minute, so one loopback address would run out. */
    static unsigned turn;
    struct sockaddr_in from = {.sin_family = AF_INET,
                               .sin_addr.s_addr = htonl(INADDR_LOOPBACK + turn++ % 200)};
    setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &on, sizeof on);
    require(bind(fd, (const struct sockaddr *)&from, sizeof from) == 0);
    /* libFuzzer's timer may interrupt the call, and the connection is then made all the same. */
    require(connect(fd, (const struct sockaddr *)&site->address, sizeof site->address) == 0 ||
            errno == EINTR);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    fd_set_nonblocking(fd);
    return fd;
}

/* Lets the server work, and adds what it has sent. Returns false once it has closed. */
static bool receive(const struct site *site, int fd, struct buf *received)
{
    event_base_loop(site->echo.base, EVLOOP_NONBLOCK);
    ssize_t got = fd_read_some(fd, received);
    return got > 0 || (got < 0 && fd_would_block());
}

/* A server that never closes its end shows as a timeout of the fuzzer. */
static void hang_up(const struct site *site, int fd, struct buf *received)
{
    shutdown(fd, SHUT_WR);
    while (receive(site, fd, received))
        continue;
    close(fd);
    event_base_loop(site->echo.base, EVLOOP_NONBLOCK);
}

static bool has(const struct buf *bytes, const char *text)
{
    return memmem(buf_text(bytes), bytes->len, text, strlen(text)) != NULL;
}

static size_t count_lines(const struct buf *bytes)
{
    size_t count = 0;
    for (size_t i = 0; i < bytes->len; i++)
        count += bytes->data[i] == '\n';
    return count;
}

static void check_exchange(struct site *site, const struct buf *request)
{
    AUTO_BUF received = {0};
    int fd = site_connect(site);
    site->echo.calls = 0;
    for (size_t sent = 0, piece = 1 + request->len % 199;
         receive(site, fd, &received) && sent < request->len;) {
        size_t left = request->len - sent;
        ssize_t wrote = write(fd, request->data + sent, left < piece ? left : piece);
        sent += wrote > 0 ? (size_t)wrote : 0;
    }
    hang_up(site, fd, &received);
    require(!received.len || text_starts(received.data, "HTTP/"));
    require(!site->echo.calls || has(request, TOKEN));
    require(!has(&received, "limit of 32 KiB") || request->len > HTTP_REQUEST_MAX_HEADERS ||
            count_lines(request) > MAX_LINES || has(request, "limit of"));
}

static void check_with_open_stream(struct site *site, const char *data, size_t size)
{
    static const char open[] =
        "GET /sse HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " TOKEN "\r\n\r\n";
    AUTO_BUF events = {0};
    int stream = site_connect(site);
    require(fd_write_all(stream, open, strlen(open)));
    while (!has(&events, "\n\n"))
        require(receive(site, stream, &events));
    const char *id = text_after(events.data, "session_id=");
    require(id);

    AUTO_BUF request = {0};
    for (const char *at; (at = memmem(data, size, PLACEHOLDER, strlen(PLACEHOLDER)));) {
        buf_add(&request, data, (size_t)(at - data));
        buf_add(&request, id, strcspn(id, "\n"));
        size -= (size_t)(at - data) + strlen(PLACEHOLDER);
        data = at + strlen(PLACEHOLDER);
    }
    bool names_stream = request.len > 0;
    buf_add(&request, data, size);
    check_exchange(site, &request);
    hang_up(site, stream, &events);
    require(names_stream || !has(&events, "event: message"));
    require(mcp_server_is_idle(site->echo.server));
}

static void read_in_pieces(const char *data, size_t size, size_t piece,
                           struct http_request *request, struct buf *content, struct buf *rest)
{
    for (size_t at = 0; at < size; at += piece) {
        buf_add(rest, data + at, piece);
        while (http_request_take(request, rest, content))
            continue;
    }
}

static bool is_same(const struct buf *a, const struct buf *b)
{
    return a->len == b->len && memcmp(buf_text(a), buf_text(b), a->len) == 0;
}

static void check_reading_ignores_division(const char *data, size_t size)
{
    struct http_request whole = {0}, bytewise = {0};
    struct buf contents[2] = {{0}}, rests[2] = {{0}};
    read_in_pieces(data, size, size, &whole, &contents[0], &rests[0]);
    read_in_pieces(data, size, 1, &bytewise, &contents[1], &rests[1]);
    require(whole.state == bytewise.state && whole.refusal == bytewise.refusal);
    require(whole.refusal ||
            (is_same(&contents[0], &contents[1]) && is_same(&rests[0], &rests[1])));
    http_request_free(&whole);
    http_request_free(&bytewise);
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        buf_free(&contents[i]);
        buf_free(&rests[i]);
    }
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    static struct site streamable, sse;
    if (!streamable.transport) {
        signal(SIGPIPE, SIG_IGN);
        log_set_level(LOG_ERROR);
        site_start(&streamable, false);
        site_start(&sse, true);
    }
    check_reading_ignores_division(data, size);
    AUTO_BUF request = {0};
    buf_add(&request, data, size);
    check_exchange(&streamable, &request);
    check_with_open_stream(&sse, data, size);
    return 0;
}
