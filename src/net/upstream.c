#include "net/upstream.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "base/text.h"
#include "net/proxy.h"

enum { HTTP_OK = 200 };

struct upstream {
    int fd;
    BIO *top; /* the socket, below a layer of TLS for the proxy and one for the origin, if any */
};

/* One attempt to open a connection. */
struct opening {
    struct upstream *upstream;
    const struct upstream_route *route;
    struct trust *trust;
    struct wait_limit limit;
    struct upstream_failure *failure;
};

static bool fail(const struct opening *opening, enum upstream_fault fault, char *detail)
{
    free(opening->failure->detail);
    *opening->failure = (struct upstream_failure){fault, detail};
    return false;
}

static char *bare_host(const struct url *url)
{
    return url->host[0] == '[' ? text_slice(url->host + 1, strlen(url->host) - 2)
                               : text_copy(url->host);
}

static bool connect_to_address(const struct opening *opening, const struct addrinfo *address)
{
    /* macOS has no SOCK_CLOEXEC, and the gateway starts no program. */
    AUTO_FD fd = socket(address->ai_family, SOCK_STREAM, 0);
    if (fd < 0)
        return fail(opening, UPSTREAM_UNREACHABLE, text_errno("socket"));
    fd_set_nonblocking(fd);
    int error = connect(fd, address->ai_addr, address->ai_addrlen) < 0 ? errno : 0;
    if (error == EINPROGRESS) {
        if (wait_for(fd, POLLOUT, opening->limit) != WAIT_READY)
            return fail(opening, UPSTREAM_CONNECT_TIMEOUT, NULL);
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    }
    errno = error;
    if (error)
        return fail(opening, UPSTREAM_UNREACHABLE, text_errno("connect"));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    opening->upstream->fd = fd;
    opening->upstream->top = mem_check(openssl.BIO_new_socket(fd, BIO_NOCLOSE));
    fd = -1;
    return true;
}

static bool connect_to(const struct opening *opening, const struct url *url)
{
    AUTO_FREE char *host = bare_host(url);
    AUTO_FREE char *port = text_format("%d", url->port);
    struct addrinfo *addresses = NULL;
    int error = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (error)
        return fail(opening, UPSTREAM_UNREACHABLE, text_copy(gai_strerror(error)));
    const struct addrinfo *address = addresses;
    while (address && !connect_to_address(opening, address))
        address = address->ai_next;
    bool is_connected = address != NULL;
    freeaddrinfo(addresses);
    return is_connected;
}

static bool await_peer(const struct opening *opening)
{
    struct pollfd awaited = upstream_awaited(opening->upstream);
    return wait_for(awaited.fd, awaited.events, opening->limit) == WAIT_READY ||
           fail(opening, UPSTREAM_READ_TIMEOUT, NULL);
}

static bool should_retry(const struct upstream *upstream)
{
    return openssl.BIO_test_flags(upstream->top, BIO_FLAGS_SHOULD_RETRY);
}

static bool expect_name(SSL *tls, const struct url *url)
{
    AUTO_FREE char *host = bare_host(url);
    X509_VERIFY_PARAM *checks = openssl.SSL_get0_param(tls);
    openssl.X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return openssl.X509_VERIFY_PARAM_set1_ip_asc(checks, host) == 1 ||
           (openssl.X509_VERIFY_PARAM_set1_host(checks, host, 0) == 1 &&
            openssl.SSL_ctrl(tls, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, host));
}

/* In the words of Python's ssl module, which the CLI's users know and search for. */
static bool fail_handshake(const struct opening *opening, const SSL *tls)
{
    long verification = openssl.SSL_get_verify_result(tls);
    const char *reason = openssl.ERR_reason_error_string(openssl.ERR_get_error());
    if (verification != X509_V_OK)
        return fail(opening, UPSTREAM_TLS_FAILED,
                    text_format("[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: %s",
                                openssl.X509_verify_cert_error_string(verification)));
    return reason ? fail(opening, UPSTREAM_TLS_FAILED, text_format("[SSL] %s", reason))
                  : fail(opening, UPSTREAM_CLOSED, NULL);
}

static bool start_tls(const struct opening *opening, const struct url *url)
{
    struct upstream *upstream = opening->upstream;
    const char *ca_file = opening->route->ca_file;
    SSL_CTX *context = trust_context(opening->trust, ca_file);
    if (!context)
        return fail(opening, UPSTREAM_TLS_FAILED,
                    text_format("[X509] no certificate could be read from %s", ca_file));
    upstream->top = openssl.BIO_push(mem_check(openssl.BIO_new_ssl(context, 1)), upstream->top);
    openssl.SSL_CTX_free(context);
    SSL *tls = NULL;
    openssl.BIO_ctrl(upstream->top, BIO_C_GET_SSL, 0, &tls);
    if (!expect_name(tls, url))
        return fail_handshake(opening, tls);
    do {
        openssl.ERR_clear_error();
        if (openssl.BIO_ctrl(upstream->top, BIO_C_DO_STATE_MACHINE, 0, NULL) == 1)
            return true;
        if (!should_retry(upstream))
            return fail_handshake(opening, tls);
    } while (await_peer(opening));
    return false;
}

static bool ask_for_tunnel(const struct opening *opening)
{
    const struct url *origin = opening->route->origin;
    AUTO_HTTP_HEAD request = {.method = text_copy("CONNECT"),
                              .target = text_format("%s:%d", origin->host, origin->port)};
    http_head_add(&request, "Host", request.target);
    proxy_authorize(opening->route->proxy, &request);
    AUTO_BUF unsent = {0};
    http_head_write(&request, &unsent);
    while (unsent.len) {
        ssize_t sent = upstream_write(opening->upstream, unsent.data, unsent.len);
        if (sent > 0)
            buf_consume(&unsent, (size_t)sent);
        else if (sent != UPSTREAM_NOT_NOW || !await_peer(opening))
            return false;
    }
    return true;
}

/* It reads byte by byte, since the origin's own first bytes may follow the proxy's. */
static bool is_tunnel_granted(const struct opening *opening)
{
    AUTO_BUF input = {0};
    AUTO_HTTP_HEAD response = {0};
    while (http_head_take_response(&input, &response) == HTTP_INCOMPLETE) {
        char byte;
        ssize_t got = upstream_read(opening->upstream, &byte, 1);
        if (got > 0)
            buf_add_char(&input, byte);
        else if (got != UPSTREAM_NOT_NOW || !await_peer(opening))
            return false;
    }
    return response.status == HTTP_OK;
}

static bool reach_proxy(const struct opening *opening)
{
    const struct url *proxy = opening->route->proxy;
    return (connect_to(opening, proxy) && (!proxy->is_secure || start_tls(opening, proxy)) &&
            ((!opening->route->origin->is_secure && !opening->route->is_tunnel) ||
             (ask_for_tunnel(opening) && is_tunnel_granted(opening)))) ||
           fail(opening, UPSTREAM_PROXY_FAILED, proxy_describe(proxy));
}

struct upstream *upstream_open(const struct upstream_route *route, struct trust *trust,
                               struct wait_limit limit, struct upstream_failure *failure)
{
    struct upstream *upstream = mem_alloc(sizeof *upstream);
    upstream->fd = -1;
    struct opening opening = {upstream, route, trust, limit, failure};
    if ((route->proxy ? reach_proxy(&opening) : connect_to(&opening, route->origin)) &&
        (!route->origin->is_secure || route->is_tunnel || start_tls(&opening, route->origin)))
        return upstream;
    upstream_close(upstream);
    return NULL;
}

void upstream_close(struct upstream *upstream)
{
    if (!upstream)
        return;
    openssl.BIO_free_all(upstream->top);
    fd_close(&upstream->fd);
    free(upstream);
}

static int at_most_int(size_t len)
{
    return len < MIB ? (int)len : (int)MIB;
}

ssize_t upstream_read(struct upstream *upstream, char *bytes, size_t len)
{
    openssl.ERR_clear_error();
    int got = openssl.BIO_read(upstream->top, bytes, at_most_int(len));
    if (got <= 0 && should_retry(upstream))
        return UPSTREAM_NOT_NOW;
    return got < 0 ? UPSTREAM_BROKEN : got;
}

ssize_t upstream_write(struct upstream *upstream, const char *bytes, size_t len)
{
    openssl.ERR_clear_error();
    int sent = openssl.BIO_write(upstream->top, bytes, at_most_int(len));
    if (sent > 0)
        return sent;
    return should_retry(upstream) ? UPSTREAM_NOT_NOW : UPSTREAM_BROKEN;
}

void upstream_end_output(struct upstream *upstream)
{
    if (!openssl.BIO_next(upstream->top))
        shutdown(upstream->fd, SHUT_WR);
}

struct pollfd upstream_awaited(const struct upstream *upstream)
{
    bool is_writing = openssl.BIO_test_flags(upstream->top, BIO_FLAGS_WRITE);
    return (struct pollfd){.fd = upstream->fd, .events = is_writing ? POLLOUT : POLLIN};
}
