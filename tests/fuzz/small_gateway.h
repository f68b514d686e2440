/* A gateway with the small table, and with no resolver. */
#pragma once

#include "small_table.h"

#include <signal.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "base/os.h"
#include "gateway/permit.h"

static inline const struct gateway_parts *small_parts(void)
{
    static struct gateway_parts parts;
    if (!parts.table) {
        signal(SIGPIPE, SIG_IGN);
        parts = (struct gateway_parts){pool_new(),    vault_new(), profiles_new(-1),
                                       small_table(), "/",         given_urls_new()};
    }
    return &parts;
}

/* Returns the end that has the bytes to read, and after them the end. */
static inline int filled_socket(const char *bytes, size_t len, int *other)
{
    int ends[2];
    require(os_socket_pair(ends) && fd_write_all(ends[0], bytes, len));
    shutdown(ends[0], SHUT_WR);
    *other = ends[0];
    return ends[1];
}

/* A permit with its two sockets, and the other ends of these and of its link. */
struct small_client {
    struct permit permit;
    struct fd_map fds;
    int server, conversation, client;
};

/* The first socket has the first line of `data`, and the second the rest. False if `data` is no
 * such input. */
static inline bool small_client_open(struct small_client *small, const char *rules,
                                     const char *data, size_t size)
{
    const char *newline = memchr(data, '\n', size);
    if (!newline || size > 64 * KIB)
        return false;
    size_t first = (size_t)(newline + 1 - data);
    int link[2];
    require(os_socket_pair(link) && fd_write_all(link[0], rules, strlen(rules)));
    small->server = link[0];
    small->fds = (struct fd_map){2,
                                 {filled_socket(data, first, &small->conversation),
                                  filled_socket(newline + 1, size - first, &small->client)}};
    require(permit_open(&small->permit, small_parts(), link[1]));
    return true;
}

/* The caller has closed `fds`, and freed the permit. */
static inline void small_client_close(struct small_client *small)
{
    fd_close(&small->server);
    fd_close(&small->conversation);
    fd_close(&small->client);
}
