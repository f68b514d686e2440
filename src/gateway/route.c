#include "gateway/route.h"

#include "base/text.h"
#include "net/proxy.h"

char *route_choose(struct route *route, const struct permit *permit, const struct url *origin,
                   const char *ca_file)
{
    const char *proxy = proxy_for(&permit->proxies, origin);
    if (proxy && !proxy_parse(proxy, &route->proxy))
        return text_copy("the server's proxy is no http or https URL.");
    bool uses_tls = origin->is_secure || route->proxy.is_secure;
    if (uses_tls && !strv_has(&permit->ca_files, ca_file))
        return text_copy("certificates are always verified, and a CA has to be in the server's "
                         "AWS_CA_BUNDLE or a profile's ca_bundle, with its full path.");
    route->upstream = (struct upstream_route){.origin = origin,
                                              .proxy = proxy ? &route->proxy : NULL,
                                              .ca_file = uses_tls ? ca_file : ""};
    return NULL;
}

void route_write_head(const struct route *route, const struct url *origin, struct http_head *head,
                      struct buf *out)
{
    bool is_for_proxy = route->upstream.proxy && !origin->is_secure;
    if (is_for_proxy)
        proxy_authorize(route->upstream.proxy, head);
    AUTO_FREE char *url = url_with_target(origin, head->target);
    struct http_head sent = *head;
    sent.target = is_for_proxy ? url : sent.target;
    http_head_write(&sent, out);
}

void route_release(const struct route *route, struct pool *pool, struct relay *relay)
{
    if (relay_can_reuse_upstream(relay))
        pool_keep(pool, &route->upstream, relay->upstream);
    else
        upstream_close(relay->upstream);
    relay->upstream = NULL;
}

const char *route_ca_file(const struct permit *permit, const char *profile)
{
    const json_t *rules = permit->rules;
    const char *own = json_text_at(json_object_get(rules, "profile_ca_files"),
                                   profile ? profile : json_text_or_empty(rules, "profile"));
    return own ? own : json_text_or_empty(rules, "usual_ca_file");
}

const char *route_fault_name(enum upstream_fault fault)
{
    static const char *const names[] = {
        [UPSTREAM_UNREACHABLE] = "unreachable",   [UPSTREAM_CONNECT_TIMEOUT] = "connect_timeout",
        [UPSTREAM_READ_TIMEOUT] = "read_timeout", [UPSTREAM_CLOSED] = "closed",
        [UPSTREAM_TLS_FAILED] = "tls_failed",     [UPSTREAM_PROXY_FAILED] = "proxy_failed",
    };
    return names[fault];
}

char *route_advice(const struct url *origin, const char *fault, const char *detail)
{
    AUTO_FREE char *host = url_authority(origin);
    if (text_equal(fault, route_fault_name(UPSTREAM_TLS_FAILED)))
        return text_format("TLS with %s failed: %s. Behind a company's proxy, the user has to name "
                           "its CA in the server's AWS_CA_BUNDLE, or in the profile's ca_bundle.",
                           host, detail ? detail : "no reason was given");
    if (text_equal(fault, route_fault_name(UPSTREAM_PROXY_FAILED)))
        return text_format("the user's proxy did not let a connection to %s through. The user has "
                           "to check the server's HTTPS_PROXY and NO_PROXY, and what it allows.",
                           host);
    return text_format("%s did not answer (%s), so a program's connection was closed. Check the "
                       "region's name, the network and any proxy.",
                       host, detail ? detail : "it timed out");
}

void route_free(struct route *route)
{
    url_free(&route->proxy);
}
