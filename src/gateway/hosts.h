/* Where a request for a service may go: to the service's own hosts at AWS, to an endpoint
 * that the user has configured, or to a host that AWS_MCP_ENDPOINTS lists. */
#pragma once

#include "model/table.h"
#include "net/url.h"

struct host_rules {
    struct table *table;
    struct strv endpoints; /* the URLs in the user's config and the server's variables */
    struct strv patterns;  /* AWS_MCP_ENDPOINTS */
};

/* Whether a host is allowed, and what it says about how to read the request's path. */
struct host_match {
    bool is_allowed;
    /* Where S3 would look for the bucket. Both are set if that is not known. */
    bool bucket_in_path, bucket_in_host;
    bool is_at_aws;     /* it is one of AWS's own for the service */
    bool is_by_pattern; /* only AWS_MCP_ENDPOINTS allows it, so it may be any kind of server */
    size_t bucket_len;  /* of the start of the host that is the bucket, where that is known */
    size_t base_len;    /* of the path that the endpoint's own URL puts before every request's */
};

/* `service` is one from the table, or NULL for a service that it lacks. `target` is the request's
 * path and query. */
struct host_match hosts_match(const struct host_rules *rules, const json_t *service,
                              const struct url *url, const char *target);

/* A signing name under which this is a host of AWS's API, or NULL. It belongs to the table. */
const char *hosts_signing_name(struct table *table, const char *host);
/* Whether a host, or a pattern with or without a port, has the form of those. It needs no table. */
bool hosts_look_like_api(const char *pattern);
/* Likewise for the addresses at which an instance or a container gets its keys. */
bool hosts_is_metadata(const char *pattern);

/* For an entry of AWS_MCP_ENDPOINTS or AWS_MCP_TUNNELS: `host` or `host:port`, with * as a
 * wildcard. The first form, and port 443, mean HTTPS only. */
bool hosts_match_pattern(const char *pattern, const struct url *url);
bool hosts_match_any(const struct strv *patterns, const struct url *url);
/* If such an entry may be a host on loopback: its port, or "*". Otherwise NULL. */
const char *hosts_loopback_port(const char *pattern);
/* Whether the text is well formed as such an entry. */
bool hosts_is_pattern(const char *text);
/* Whether such an entry also covers a host that anyone can get, such as a bucket's. */
bool hosts_is_open_to_anyone(const char *pattern);
