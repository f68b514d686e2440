/* One connection to an HTTP server: direct or through a proxy, plain or with TLS. Only opening it
 * waits. It belongs to one thread at a time. */
#pragma once

#include <sys/types.h>

#include "net/trust.h"
#include "net/url.h"
#include "net/wait.h"

struct upstream;

struct upstream_route {
    const struct url *origin;
    const struct url *proxy; /* NULL for none */
    const char *ca_file;     /* for the origin and the proxy alike */
    bool is_tunnel;          /* the bytes go to the origin as they are, with no TLS added */
};

enum upstream_fault {
    UPSTREAM_UNREACHABLE,
    UPSTREAM_CONNECT_TIMEOUT,
    UPSTREAM_READ_TIMEOUT,
    UPSTREAM_CLOSED,
    UPSTREAM_TLS_FAILED,
    UPSTREAM_PROXY_FAILED,
};

struct upstream_failure {
    enum upstream_fault fault;
    char *detail; /* allocated; may be NULL */
};

/* NULL on failure, with `failure` filled in. No request has been sent by then. */
struct upstream *upstream_open(const struct upstream_route *route, struct trust *trust,
                               struct wait_limit limit, struct upstream_failure *failure);
void upstream_close(struct upstream *upstream);

enum { UPSTREAM_BROKEN = -1, UPSTREAM_NOT_NOW = -2 };
/* Both return a number of bytes, or one of the two above. Reading gives 0 at the end. */
ssize_t upstream_read(struct upstream *upstream, char *bytes, size_t len);
ssize_t upstream_write(struct upstream *upstream, const char *bytes, size_t len);
/* Tells the origin that nothing more will come, where the connection can say so. */
void upstream_end_output(struct upstream *upstream);
/* What to wait for after UPSTREAM_NOT_NOW. */
struct pollfd upstream_awaited(const struct upstream *upstream);
