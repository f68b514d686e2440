#include "transport/guard.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <string.h>
#include <strings.h>

#include "base/base64.h"
#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"

enum { LOOPBACK_NET = 127 };

bool guard_is_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> 24 == LOOPBACK_NET;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return memcmp(&v6, &in6addr_loopback, sizeof v6) == 0;
    return strcasecmp(host, "localhost") == 0;
}

/* The name in "name:port" or "[address]:port". NULL if it is neither. */
static char *host_of(const char *authority)
{
    bool bracketed = authority[0] == '[';
    size_t len = strcspn(authority + bracketed, bracketed ? "]" : ":");
    const char *rest = authority + bracketed + len;
    if (bracketed && *rest++ != ']')
        return NULL;
    long port;
    if (*rest && (*rest != ':' || !text_to_number(rest + 1, 0, UINT16_MAX, &port)))
        return NULL;
    return text_slice(authority + bracketed, len);
}

static bool authority_matches(const char *authority, const char *host, const char *entry)
{
    size_t len = strlen(entry);
    len -= text_ends(entry, ":*") ? 2 : text_ends(entry, "/");
    AUTO_FREE char *allowed = text_slice(entry, len);
    return strcasecmp(allowed, authority) == 0 || strcasecmp(allowed, host) == 0;
}

/* `value` is an authority, perhaps after a scheme. */
static bool is_allowed(const char *value, const struct strv *entries)
{
    const char *authority = text_after(value, "://") ? text_after(value, "://") : value;
    size_t scheme_len = (size_t)(authority - value);
    AUTO_FREE char *host = host_of(authority);
    if (strv_has(entries, "*") || (host && guard_is_loopback(host)))
        return true;
    STRV_FOREACH (entry, entries) {
        const char *rest = text_after(entry, "://");
        bool scheme_fits = !rest || (scheme_len && strncasecmp(entry, value, scheme_len) == 0);
        if (host && scheme_fits && authority_matches(authority, host, rest ? rest : entry))
            return true;
    }
    return false;
}

struct guard_refusal guard_check(const struct guard *guard, const struct guard_headers *headers)
{
    if (!headers->host || strchr(headers->host, '/') || !is_allowed(headers->host, guard->hosts))
        return (struct guard_refusal){HTTP_FORBIDDEN,
                                      "This Host is not allowed. Add it to AWS_MCP_ALLOWED_HOSTS."};
    if (headers->origin && !is_allowed(headers->origin, guard->origins))
        return (struct guard_refusal){
            HTTP_FORBIDDEN, "This Origin is not allowed. Add it to AWS_MCP_ALLOWED_ORIGINS."};
    const char *scheme = "Bearer ", *sent = headers->authorization;
    if (guard->token && !(sent && strncasecmp(sent, scheme, strlen(scheme)) == 0 &&
                          text_equals_secret(sent + strlen(scheme), guard->token)))
        return (struct guard_refusal){HTTP_UNAUTHORIZED,
                                      "Send the token in the header `Authorization: Bearer ...`."};
    return (struct guard_refusal){0};
}

char *guard_decode_header(const char *value)
{
    const char *prefix = "=?base64?", *suffix = "?=";
    AUTO_FREE char *text = value ? text_trimmed(value) : NULL;
    if (!text || !text_starts(text, prefix) || !text_ends(text + strlen(prefix), suffix))
        return text_copy(text);
    AUTO_BUF bytes = {0};
    size_t len = strlen(text) - strlen(prefix) - strlen(suffix);
    bool is_text =
        base64_decode(&bytes, text + strlen(prefix), len) && strlen(buf_text(&bytes)) == bytes.len;
    return is_text ? buf_take(&bytes) : NULL;
}
