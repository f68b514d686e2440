#include "gateway/proxy/claims.h"

#include <string.h>

#include "base/text.h"

/* plugin/script/sending.py puts there what boto3 calls the service and the operation. */
#define CLAIMS_HEADER "X-Aws-Mcp-Claims"

/* For a request with no signature to name the service. At an endpoint of the user's, only the
 * request's form tells. STS is the only service that takes unsigned forms. */
static const char *signing_name_of(struct table *table, const struct url *origin,
                                   const struct http_head *head)
{
    const char *name = hosts_signing_name(table, origin->host);
    const char *target = http_head_get(head, "X-Amz-Target");
    const char *type = http_head_get(head, "Content-Type");
    if (name)
        return name;
    if (!target)
        return type && text_starts(type, "application/x-www-form-urlencoded") ? "sts" : "s3";
    const char *dot = strrchr(target, '.');
    AUTO_FREE char *prefix = text_slice(target, dot ? (size_t)(dot - target) : 0);
    return json_text_at(table_line(table, TABLE_TARGETS), prefix);
}

static json_t *region_in(const struct table *table, const char *host)
{
    AUTO_STRV labels = strv_split(host, ".");
    for (size_t i = labels.count; i-- > 0;)
        if (table_is_region(table, labels.items[i]))
            return json_text(labels.items[i]);
    return NULL;
}

/* The word that follows `marker` in `text`, or NULL. */
static json_t *word_after(const char *text, const char *marker)
{
    const char *start = text ? text_after(text, marker) : NULL;
    AUTO_FREE char *word = start ? text_slice(start, strcspn(start, "&#/ ")) : NULL;
    return word ? json_text(word) : NULL;
}

json_t *claims_take(struct table *table, const struct url *origin, struct http_head *head)
{
    const char *authorization = http_head_get(head, "Authorization");
    bool is_signed = authorization && text_starts(authorization, "AWS4-");
    json_t *claims = json_pack("{ss* so* so* so*}", "signing_name",
                               is_signed ? NULL : signing_name_of(table, origin, head), "region",
                               is_signed ? NULL : region_in(table, origin->host), "service",
                               word_after(http_head_get(head, "User-Agent"), " api/"), "operation",
                               word_after(text_after(head->target, "?"), "x-id="));
    const char *own = http_head_get(head, CLAIMS_HEADER);
    AUTO_JSON *more = own ? json_loads(own, 0, NULL) : NULL;
    json_object_update(claims, more);
    for (const char *const *name = WORDS(CLAIMS_HEADER, "Proxy-Authorization", "Proxy-Connection");
         *name; name++)
        http_head_set(head, *name, NULL);
    return claims;
}
