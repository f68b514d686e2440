/* The socket calls of a jail that has the proxy. sockets.h has the whole picture. */
#include <errno.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"
#include "sandbox/supervisor/calls.h"
#include "sandbox/supervisor/local_sockets.h"
#include "sandbox/supervisor/tcp.h"

enum { SOCKET_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK };
enum { BIND_TO_INTERFACE_BY_INDEX = 62 }; /* too new for some headers */

union address {
    union tcp_address tcp;
    struct sockaddr_un local;
    struct sockaddr_storage longest; /* it stays zeroed past the end of any path */
};

/* Only streams, since a datagram needs no connect(). */
static int serve_socket(struct jail *jail, const struct caller *caller)
{
    const __u64 *arguments = caller->call.data.args;
    int family = (int)arguments[0], type = (int)arguments[1], protocol = (int)arguments[2];
    bool is_tcp =
        (family == AF_INET || family == AF_INET6) && (!protocol || protocol == IPPROTO_TCP);
    if ((type & ~SOCKET_FLAGS) != SOCK_STREAM || !(is_tcp || (family == AF_UNIX && !protocol)))
        return call_fails_with(EACCES);
    int fd = socket(family, type | SOCK_CLOEXEC, protocol);
    int given = fd < 0 ? CALL_FAILS : caller_give(caller, fd, type & SOCK_CLOEXEC);
    if (given >= 0)
        socket_list_add(&jail->sockets.unused, fd);
    else
        fd_close(&fd);
    return given;
}

/* The socket in the call's first argument. It stays zeroed if there is none. */
static struct stat socket_of(const struct caller *caller)
{
    AUTO_FREE char *link =
        text_format("/proc/%u/fd/%d", caller->call.pid, (int)caller->call.data.args[0]);
    struct stat file = {0};
    stat(link, &file);
    return file;
}

/* Passes on the call's `result`. After a failure the program may try the same socket again, so the
 * supervisor keeps its copy. Otherwise the copy would hold the connection open. */
static int conclude(struct jail *jail, const struct stat *socket, int result)
{
    AUTO_FD used = result == CALL_FAILS ? -1 : socket_list_take(&jail->sockets.unused, socket);
    return result;
}

/* Fills the zeroed `address`. False and errno unless it is of IP, or a local socket's path. */
static bool read_address(const struct caller *caller, union address *address)
{
    size_t len = (socklen_t)caller->call.data.args[2];
    if (!caller_read(caller, caller->call.data.args[1], address,
                     len < sizeof address->local ? len : sizeof address->local))
        return false;
    sa_family_t family = address->tcp.any.sa_family;
    errno = EACCES;
    return family == AF_INET || family == AF_INET6 ||
           (family == AF_UNIX && address->local.sun_path[0]);
}

static int serve_connect(struct jail *jail, const struct caller *caller)
{
    struct stat socket = socket_of(caller);
    int copy = socket_list_find(&jail->sockets.unused, &socket);
    union address address = {.longest = {0}};
    if (!read_address(caller, &address) || !caller_still_waits(caller))
        return CALL_FAILS;
    return conclude(jail, &socket,
                    address.local.sun_family == AF_UNIX
                        ? local_sockets_connect(jail, caller, copy, address.local.sun_path)
                        : tcp_connect(jail, caller, copy, &address.tcp));
}

static int serve_bind(struct jail *jail, const struct caller *caller)
{
    union address address = {.longest = {0}};
    if (!read_address(caller, &address))
        return CALL_FAILS;
    if (address.local.sun_family == AF_UNIX)
        return local_sockets_bind(jail, caller, address.local.sun_path);
    AUTO_FREE char *text = tcp_address_text(&address.tcp);
    return sockets_refuse(&jail->sockets, text, EACCES);
}

static int serve_listen(struct jail *jail, const struct caller *caller)
{
    struct stat socket = socket_of(caller);
    AUTO_FREE char *inode = text_format("%ju", (uintmax_t)socket.st_ino);
    struct strv *listening = &jail->sockets.listening;
    if (strv_has(listening, inode))
        return 0;
    int result =
        local_sockets_listen(jail, caller, socket_list_find(&jail->sockets.unused, &socket),
                             (int)caller->call.data.args[1]);
    if (result == 0 && listening->count == SOCKETS_MAX_LISTED)
        strv_remove(listening, 0);
    if (result == 0)
        strv_add(listening, inode);
    return conclude(jail, &socket, result);
}

/* Others could send a packet off the machine: a source route, an interface, a multicast group. The
 * level and the name are in registers, and so cannot change. */
static int serve_option(struct jail *jail, const struct caller *caller)
{
    static const struct {
        int level, name;
    } harmless[] = {
        {IPPROTO_TCP, TCP_NODELAY},   {IPPROTO_TCP, TCP_CORK},
        {IPPROTO_TCP, TCP_QUICKACK},  {IPPROTO_TCP, TCP_KEEPIDLE},
        {IPPROTO_TCP, TCP_KEEPINTVL}, {IPPROTO_TCP, TCP_KEEPCNT},
        {IPPROTO_TCP, TCP_SYNCNT},    {IPPROTO_TCP, TCP_USER_TIMEOUT},
        {IPPROTO_TCP, TCP_MAXSEG},    {IPPROTO_TCP, TCP_NOTSENT_LOWAT},
        {IPPROTO_IP, IP_TOS},         {IPPROTO_IP, IP_TTL},
        {IPPROTO_IPV6, IPV6_TCLASS},  {IPPROTO_IPV6, IPV6_UNICAST_HOPS},
        {IPPROTO_IPV6, IPV6_V6ONLY},
    };
    int level = (int)caller->call.data.args[1], name = (int)caller->call.data.args[2];
    if (level == SOL_SOCKET && name == SO_LINGER)
        return 0; /* and nothing is done, for the reason in seccomp.c */
    bool is_allowed =
        level == SOL_SOCKET && name != SO_BINDTODEVICE && name != BIND_TO_INTERFACE_BY_INDEX;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        is_allowed |= harmless[i].level == level && harmless[i].name == name;
    return is_allowed ? CALL_CONTINUES : call_fails_with(ENOPROTOOPT);
}

/* With this flag, sending connects. */
static int refuse_fast_open(struct jail *jail, const struct caller *caller)
{
    return call_fails_with(EOPNOTSUPP);
}

const struct held_call socket_calls[] = {
    {{SYS_socket}, serve_socket},
    {{SYS_connect}, serve_connect},
    {{SYS_bind}, serve_bind},
    {{SYS_listen}, serve_listen},
    {{SYS_setsockopt}, serve_option},
    {{SYS_sendto, 3, MSG_FASTOPEN, MSG_FASTOPEN}, refuse_fast_open},
    {{SYS_sendmsg, 2, MSG_FASTOPEN, MSG_FASTOPEN}, refuse_fast_open},
    {{SYS_sendmmsg, 3, MSG_FASTOPEN, MSG_FASTOPEN}, refuse_fast_open},
    {{0}},
};
