/* The connections that stay open between requests. Any thread may call this. */
#pragma once

#include "net/upstream.h"

enum { POOL_MAX_IDLE = 64 };

struct pool;

struct pool *pool_new(void);
/* Reads a CA bundle, so that the first connection that trusts it need not. */
void pool_prepare(struct pool *pool, const char *ca_file);
/* The connection on this route that was used last and is still open, or else a new one. NULL as for
 * upstream_open(). The caller passes it to pool_keep() or to upstream_close(). If the request
 * `is_harmless` to repeat, a kept connection breaks as soon as the peer fails to acknowledge it. */
struct upstream *pool_take(struct pool *pool, const struct upstream_route *route, bool is_harmless,
                           struct wait_limit limit, struct upstream_failure *failure);
/* A new connection, as for a tunnel, which the caller closes. NULL as for upstream_open(). */
struct upstream *pool_open(struct pool *pool, const struct upstream_route *route,
                           struct wait_limit limit, struct upstream_failure *failure);
/* Takes back a connection that is ready for another request. */
void pool_keep(struct pool *pool, const struct upstream_route *route, struct upstream *upstream);
/* Closes those that have been idle for too long, or all that are idle. */
void pool_sweep(struct pool *pool, bool all);
