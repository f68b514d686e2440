#include "net/proxy.h"

#include <string.h>

#include "base/env.h"
#include "base/text.h"
#include "net/openssl.h"

/* The name in lower case counts first, even if its value is empty. */
static const char *variable(const struct strv *env, const char *lower, const char *upper)
{
    return env_value(env, env_get(env, lower) ? lower : upper);
}

static bool is_in_domain(const char *host, const char *domain)
{
    AUTO_FREE char *below = text_format(".%s", domain);
    return text_equal(host, domain) || text_ends(host, below);
}

static bool is_exempt(const char *no_proxy, const struct url *url)
{
    AUTO_FREE char *list = text_lowered(no_proxy ? no_proxy : "");
    AUTO_STRV domains = strv_split(list, ",");
    AUTO_FREE char *authority = url_authority(url);
    STRV_FOREACH (entry, &domains) {
        const char *domain = entry + strspn(entry, ".");
        if (is_in_domain(url->host, domain) || is_in_domain(authority, domain))
            return true;
    }
    return text_equal(list, "*");
}

const char *proxy_for(const struct strv *env, const struct url *url)
{
    if (is_exempt(variable(env, "no_proxy", "NO_PROXY"), url))
        return NULL;
    return url->is_secure ? variable(env, "https_proxy", "HTTPS_PROXY")
                          : variable(env, "http_proxy", "HTTP_PROXY");
}

bool proxy_parse(const char *text, struct url *proxy)
{
    const char *scheme = text_starts(text, "//") ? "http:" : strstr(text, "://") ? "" : "http://";
    AUTO_FREE char *whole = text_format("%s%s", scheme, text);
    return url_parse(whole, proxy);
}

static char *as_header(const char *login)
{
    AUTO_FREE unsigned char *encoded = mem_alloc(strlen(login) * 2 + 8);
    openssl.EVP_EncodeBlock(encoded, (const unsigned char *)login, (int)strlen(login));
    return text_format("Basic %s", (char *)encoded);
}

void proxy_authorize(const struct url *proxy, struct http_head *request)
{
    if (!proxy->user_info || !strchr(proxy->user_info, ':'))
        return;
    AUTO_FREE char *login = url_decode(proxy->user_info, strlen(proxy->user_info));
    AUTO_FREE char *value = as_header(login);
    http_head_set(request, "Proxy-Authorization", value);
}

bool proxy_is_authorized(const struct http_head *request, const char *login)
{
    const char *given = http_head_get(request, "Proxy-Authorization");
    AUTO_FREE char *wanted = as_header(login);
    return given && strlen(given) == strlen(wanted) &&
           openssl.CRYPTO_memcmp(given, wanted, strlen(wanted)) == 0;
}

char *proxy_describe(const struct url *proxy)
{
    AUTO_FREE char *authority = url_authority(proxy);
    return text_format("http%s://%s%s", proxy->is_secure ? "s" : "",
                       proxy->user_info ? "***:***@" : "", authority);
}
