#include "sandbox/supervisor/tcp.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"
#include "sandbox/feed.h"

/* On loopback the handshake is over before connect() returns, unless someone interferes. */
enum { PATIENCE_MS = 2000, V4_IN_V6_AT = 12 };

static bool is_v4(const union tcp_address *address)
{
    return address->any.sa_family == AF_INET || IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr);
}

char *tcp_address_text(const union tcp_address *address)
{
    const void *bytes = address->any.sa_family == AF_INET
                            ? (const void *)&address->v4.sin_addr
                            : address->v6.sin6_addr.s6_addr + (is_v4(address) ? V4_IN_V6_AT : 0);
    char host[INET6_ADDRSTRLEN] = "";
    inet_ntop(is_v4(address) ? AF_INET : AF_INET6, bytes, host, sizeof host);
    /* Both forms have the port in the same place. */
    return text_format(is_v4(address) ? "%s:%d" : "[%s]:%d", host, ntohs(address->v4.sin_port));
}

/* This machine's own address with port 0, in the form that `wanted` has. */
static union tcp_address loopback_like(const union tcp_address *wanted)
{
    union tcp_address own = {0};
    own.any.sa_family = wanted->any.sa_family;
    if (own.any.sa_family == AF_INET)
        own.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    else
        inet_pton(AF_INET6, is_v4(wanted) ? "::ffff:127.0.0.1" : "::1", &own.v6.sin6_addr);
    return own;
}

static char *own_address_of(int fd)
{
    union tcp_address address = {0};
    getsockname(fd, &address.any, &(socklen_t){sizeof address});
    return tcp_address_text(&address);
}

/* Any local user could connect to the listener meanwhile. Returns the connection whose peer is
 * `copy`, or -1. */
static int accept_from(int listener, int copy)
{
    AUTO_FREE char *expected = own_address_of(copy);
    for (int64_t deadline = clock_ms() + PATIENCE_MS;
         clock_ms() < deadline && fd_poll(listener, POLLIN, PATIENCE_MS);) {
        union tcp_address peer = {0};
        int fd = accept4(listener, &peer.any, &(socklen_t){sizeof peer}, SOCK_CLOEXEC);
        AUTO_FREE char *found = tcp_address_text(&peer);
        if (fd >= 0 && text_equal(found, expected))
            return fd;
        fd_close(&fd);
    }
    errno = ECONNREFUSED;
    return -1;
}

/* Returns the other end, or -1. */
static int connect_to_new_listener(int copy, const union tcp_address *wanted)
{
    union tcp_address own = loopback_like(wanted);
    socklen_t len = own.any.sa_family == AF_INET ? sizeof own.v4 : sizeof own.v6;
    AUTO_FD listener = socket(own.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (listener < 0 || bind(listener, &own.any, len) < 0 || listen(listener, SOMAXCONN) < 0 ||
        getsockname(listener, &own.any, &len) < 0)
        return -1;
    int other_end = connect(copy, &own.any, len) == 0 || errno == EINPROGRESS
                        ? accept_from(listener, copy)
                        : -1;
    int error = errno;
    /* Otherwise it would go on trying, and reach whoever has this port next. */
    if (other_end < 0)
        (void)connect(copy, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr));
    errno = error;
    return other_end;
}

static bool is_listed(const struct sandbox_policy *policy, const char *address)
{
    bool is_loopback = text_starts(address, "127.") || text_starts(address, "[::1]:");
    return is_loopback && (strv_has(&policy->proxy.ports, strrchr(address, ':') + 1) ||
                           strv_has(&policy->proxy.ports, "*"));
}

int tcp_connect(struct jail *jail, const struct caller *caller, int copy,
                const union tcp_address *wanted)
{
    AUTO_FREE char *address = tcp_address_text(wanted);
    AUTO_FREE char *proxy = text_format(FEED_PROXY_HOST ":%d", FEED_PROXY_PORT);
    bool is_proxy = text_equal(address, proxy);
    if (!is_proxy && !is_listed(jail->policy, address))
        return sockets_refuse(&jail->sockets, address, ENETUNREACH);
    if (copy < 0)
        return call_fails_with(EISCONN);
    AUTO_FD other_end = connect_to_new_listener(copy, wanted);
    if (other_end < 0)
        return CALL_FAILS;
    /* Some clients leave this off for a proxy, and each request would then wait 40 ms. */
    setsockopt(copy, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(other_end, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return sockets_hand_over(&jail->sockets, caller, other_end, is_proxy ? NULL : address)
               ? 0
               : call_fails_with(ECONNREFUSED);
}
