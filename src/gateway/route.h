/* The way from the gateway to a host: through the user's own proxy, and with the user's own CA. */
#pragma once

#include "gateway/permit.h"
#include "gateway/relay.h"

/* A zeroed struct is empty. It must not move once it is chosen. */
struct route {
    struct upstream_route upstream;
    struct url proxy;
};

/* `origin` must outlive the route. Returns NULL, or an allocated reason for a refusal. */
char *route_choose(struct route *route, const struct permit *permit, const struct url *origin,
                   const char *ca_file);
/* Plain HTTP through a proxy needs the whole URL in the request line, and the proxy's password. */
void route_write_head(const struct route *route, const struct url *origin, struct http_head *head,
                      struct buf *out);
/* Puts the relay's connection back in the pool if it is fit for that, and otherwise closes it. */
void route_release(const struct route *route, struct pool *pool, struct relay *relay);
/* The CA bundle that the CLI would use for a profile, or with NULL for the current one. */
const char *route_ca_file(const struct permit *permit, const char *profile);
/* What to tell the assistant when a program's request or tunnel met this fault, which is named as
 * in exchange.h. Allocated. */
char *route_advice(const struct url *origin, const char *fault, const char *detail);
const char *route_fault_name(enum upstream_fault fault);
void route_free(struct route *route);
