#include "sandbox/supervisor/local_sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"

static bool is_in_socket_folder(const struct jail *jail, const char *path)
{
    return sandbox_covering(&jail->policy->socket_folders, path) != NULL;
}

/* The kernel has to bind, since a program asks for the name back and tells it to others. If the
 * address is swapped meanwhile, the socket gets a name on which it cannot listen. */
int local_sockets_bind(struct jail *jail, const struct caller *caller, const char *path)
{
    AUTO_LOOKUP(entry);
    if (!jail_find_path(jail, caller, path, LOOKUP_ENTRY, &entry))
        return CALL_FAILS;
    return is_in_socket_folder(jail, entry.path)
               ? CALL_CONTINUES
               : sockets_refuse(&jail->sockets, entry.path, EACCES);
}

static int connect_to_file(int fd, int file)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    AUTO_FREE char *name = lookup_name_of(file);
    snprintf(address.sun_path, sizeof address.sun_path, "%s", name);
    return connect(fd, (struct sockaddr *)&address, sizeof address);
}

/* Another call's socket could have been moved to the path since the bind. The peer of a connection
 * is the process that called listen(), which for this jail's sockets is the supervisor. */
static bool leads_to(int file, int listener)
{
    AUTO_FD probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct ucred peer = {0};
    if (connect_to_file(probe, file) < 0 ||
        getsockopt(probe, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        peer.pid != getpid() || !(fd_poll(listener, POLLIN, 0) & POLLIN))
        return false;
    AUTO_FD accepted = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    return accepted >= 0;
}

int local_sockets_listen(struct jail *jail, const struct caller *caller, int copy, int backlog)
{
    struct sockaddr_un address = {0};
    if (getsockname(copy, (struct sockaddr *)&address, &(socklen_t){sizeof address}) < 0 ||
        address.sun_family != AF_UNIX)
        return call_fails_with(EACCES);
    /* An abstract name starts with a NUL, and so is empty here. */
    AUTO_FREE char *path = text_slice(address.sun_path, sizeof address.sun_path);
    AUTO_LOOKUP(found);
    if (!jail_find_path(jail, caller, path, LOOKUP_FOLLOW, &found) || found.file < 0 ||
        !is_in_socket_folder(jail, found.path))
        return call_fails_with(EACCES);
    if (listen(copy, backlog) < 0)
        return CALL_FAILS;
    if (!leads_to(found.file, copy)) {
        shutdown(copy, SHUT_RDWR);
        return call_fails_with(EACCES);
    }
    socket_list_add(&jail->sockets.listeners, found.file);
    found.file = -1;
    return 0;
}

struct connecting {
    int copy, file;
};

static int connect_and_close(const struct caller *caller, void *arg)
{
    AUTO_FREE struct connecting *connecting = arg;
    AUTO_FD copy = connecting->copy;
    AUTO_FD file = connecting->file;
    return caller ? connect_to_file(copy, file) : CALL_FAILS;
}

int local_sockets_connect(struct jail *jail, const struct caller *caller, int copy,
                          const char *path)
{
    AUTO_LOOKUP(found);
    bool exists = jail_find_path(jail, caller, path, LOOKUP_FOLLOW, &found) && found.file >= 0;
    if (!exists && is_in_socket_folder(jail, found.path ? found.path : path))
        return call_fails_with(ENOENT);
    int file = exists ? socket_list_find(&jail->sockets.listeners, &found.status) : -1;
    /* A socket of the jail's own may not be listening yet. */
    int error = exists && is_in_socket_folder(jail, found.path) ? ECONNREFUSED : EACCES;
    if (file < 0)
        return sockets_refuse(&jail->sockets, path, exists ? error : ENOENT);
    if (copy < 0)
        return call_fails_with(EISCONN);
    /* With a full backlog this waits for the listener, which may need the supervisor first. */
    struct connecting *connecting = mem_alloc(sizeof *connecting);
    *connecting =
        (struct connecting){fcntl(copy, F_DUPFD_CLOEXEC, 0), fcntl(file, F_DUPFD_CLOEXEC, 0)};
    return caller_serve_in_thread(caller, connect_and_close, connecting);
}
