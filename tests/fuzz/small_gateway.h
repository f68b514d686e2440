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
