#include "gateway/hosts.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

enum { HTTPS_PORT = 443, MAX_PORT = 65535 };

static bool fills(const struct table *table, const char *placeholder, const char *value)
{
    if (text_starts(placeholder, "{suffix}"))
        return strv_has(table_suffixes(table), value);
    if (text_starts(placeholder, "{region}"))
        return !strchr(value, '.') && table_is_region(table, value);
    if (text_starts(placeholder, "{labels}"))
        return text_is_word(value, "-.");
    return text_starts(placeholder, "{label}") && text_is_word(value, "-");
}

bool hosts_match_template(const struct table *table, const char *template, const char *host)
{
    size_t literal = strcspn(template, "{");
    if (strncmp(template, host, literal) != 0)
        return false;
    template += literal;
    host += literal;
    const char *rest = text_after(template, "}");
    if (!rest)
        return !*template && !*host;
    for (size_t len = 1; host[len - 1]; len++) {
        if (host[len] != *rest && *rest != '{')
            continue;
        AUTO_FREE char *value = text_slice(host, len);
        if (fills(table, template, value) && hosts_match_template(table, rest, host + len))
            return true;
    }
    return false;
}

/* Splits off the port, which is NULL if there is none. Allocated. */
static char *host_of_pattern(const char *pattern, const char **port)
{
    const char *colon = strrchr(pattern, ':');
    *port = colon && !strchr(colon, ']') ? colon + 1 : NULL;
    char *host = text_slice(pattern, *port ? (size_t)(colon - pattern) : strlen(pattern));
    text_lower(host);
    return host;
}

bool hosts_is_pattern(const char *text)
{
    const char *port;
    AUTO_FREE char *host = host_of_pattern(text, &port);
    bool is_address = text_starts(host, "[") && text_ends(host, "]") && text_is_word(host, "[:.]");
    return (is_address || text_is_word(host, ".-_*")) &&
           (!port || text_equal(port, "*") || text_to_number(port, 1, MAX_PORT, &(long){0}));
}

bool hosts_match_pattern(const char *pattern, const struct url *url)
{
    const char *port;
    AUTO_FREE char *host = host_of_pattern(pattern, &port);
    long number = HTTPS_PORT;
    if (text_equal(port, "*"))
        number = url->port;
    else if (port && !text_to_number(port, 1, MAX_PORT, &number))
        return false;
    return url->port == number && (url->is_secure || number != HTTPS_PORT) &&
           (host[0] == '[' ? text_equal(host, url->host)
                           : text_matches_one_of(url->host, WORDS(host)));
}

/* Before a host of the user's, a prefix must lead to a name that is theirs too. data-corp.com is
 * not, and neither is a name under one label, which may be a top-level domain. */
static bool stays_in_domain(const char *prefix, const char *host)
{
    bool is_address = host[0] == '[' || !host[strspn(host, "0123456789.")];
    return !*prefix || (text_ends(prefix, ".") && !is_address &&
                        (strchr(host, '.') || text_equal(host, "localhost")));
}

/* The CLI puts a prefix before the host for some operations, and a bucket's name for S3's. */
static bool fit_host(const struct host_rules *rules, const json_t *service, const char *template,
                     bool is_the_users, const char *host, struct host_fit *fit)
{
    AUTO_STRV prefixes = {0};
    strv_add(&prefixes, "");
    json_collect(json_object_get(service, "prefixes"), NULL, &prefixes);
    STRV_FOREACH (prefix, &prefixes) {
        if (is_the_users && !stays_in_domain(prefix, template))
            continue;
        AUTO_FREE char *whole = text_format("%s%s", prefix, template);
        if (hosts_match_template(rules->table, whole, host)) {
            bool has_name = text_starts(whole, "{label");
            *fit = (struct host_fit){true, .may_be_plain = !has_name, .may_name_bucket = has_name};
            /* The name ends where the rest of the template begins to fit. */
            const char *rest = has_name ? strchr(whole, '.') : NULL;
            while (rest && host[fit->name_len] &&
                   !hosts_match_template(rules->table, rest, host + fit->name_len))
                fit->name_len++;
            return true;
        }
    }
    return false;
}

static size_t base_length(const char *base, const char *target)
{
    size_t len = strcspn(base, "?#");
    while (len && base[len - 1] == '/')
        len--;
    return strncmp(base, target, len) == 0 && strchr("/?", target[len]) ? len : 0;
}

/* Several may share a host, and the one with the longest path is meant. */
static struct host_fit fit_endpoints(const struct host_rules *rules, const json_t *service,
                                     const struct url *url, const char *target)
{
    struct host_fit best = {0};
    STRV_FOREACH (text, &rules->endpoints) {
        AUTO_URL endpoint = {0};
        struct host_fit fit;
        if (!url_parse(text, &endpoint) || endpoint.is_secure != url->is_secure ||
            endpoint.port != url->port ||
            !fit_host(rules, service, endpoint.host, true, url->host, &fit))
            continue;
        fit.base_len = base_length(endpoint.rest, target);
        if (!best.is_allowed || fit.base_len > best.base_len)
            best = fit;
    }
    return best;
}

struct host_fit hosts_fit(const struct host_rules *rules, const json_t *service,
                          const struct url *url, const char *target)
{
    struct host_fit fit;
    AUTO_STRV templates = {0};
    if (url->is_secure && url->port == HTTPS_PORT)
        json_collect(json_object_get(service, "hosts"), NULL, &templates);
    STRV_FOREACH (template, &templates)
        if (fit_host(rules, service, template, false, url->host, &fit))
            return fit;
    fit = fit_endpoints(rules, service, url, target);
    if (fit.is_allowed)
        return fit;
    fit = (struct host_fit){.may_be_plain = true, .may_name_bucket = true, .is_by_pattern = true};
    STRV_FOREACH (pattern, &rules->patterns)
        fit.is_allowed |= hosts_match_pattern(pattern, url);
    return fit;
}
