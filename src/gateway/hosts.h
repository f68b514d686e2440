/* Where a request for a service may go. */
#pragma once

#include "gateway/table.h"
#include "net/url.h"

struct host_rules {
    const struct table *table;
    struct strv endpoints; /* the URLs in the user's config and the server's variables */
    struct strv patterns;  /* AWS_MCP_ENDPOINTS */
};

struct host_fit {
    bool is_allowed;
    /* S3 takes the bucket from the path or from the host. Both are set if that is not known. */
    bool may_be_plain, may_name_bucket;
    bool is_by_pattern; /* only AWS_MCP_ENDPOINTS allows it, so it may be any kind of server */
    size_t name_len;    /* of the start of the host that is the bucket, where that is known */
    size_t base_len;    /* of the path that the endpoint's own URL puts before every request's */
};

/* `service` is one from the table, or NULL for a service that it lacks. */
struct host_fit hosts_fit(const struct host_rules *rules, const json_t *service,
                          const struct url *url, const char *target);

/* Whether the host has the form of a template of the table's. In one, {label} stands for a part of
 * one label, {labels} for several, {region} for a region and {suffix} for a partition's domain. */
bool hosts_match_template(const struct table *table, const char *template, const char *host);
/* For an entry of AWS_MCP_ENDPOINTS: `host` or `host:port`, with * as a wildcard. The first form,
 * and port 443, mean HTTPS only. */
bool hosts_match_pattern(const char *pattern, const struct url *url);
bool hosts_is_pattern(const char *text);
