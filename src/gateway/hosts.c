#include "gateway/hosts.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

static bool fits_placeholder(const struct table *table, const char *placeholder, const char *value)
{
    if (text_starts(placeholder, "{suffix}"))
        return strv_has(table_suffixes(table), value);
    if (text_starts(placeholder, "{region}"))
        return !strchr(value, '.') && table_is_region(table, value);
    if (text_starts(placeholder, "{labels}"))
        return text_is_word(value, "-.");
    return text_starts(placeholder, "{label}") && text_is_word(value, "-");
}

/* Whether the host has the form of a template from the table. There {label} stands for a part of
 * one label, {labels} for several, {region} for a region and {suffix} for a partition's domain. */
static bool matches_template(const struct table *table, const char *template, const char *host)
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
        if (fits_placeholder(table, template, value) && matches_template(table, rest, host + len))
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
           (!port || text_equal(port, "*") || text_to_number(port, 1, URL_MAX_PORT, &(long){0}));
}

/* A wildcard spans dots, so what counts is the whole labels after the last one. */
bool hosts_is_open_to_anyone(const char *pattern)
{
    const char *port;
    AUTO_FREE char *host = host_of_pattern(pattern, &port);
    const char *star = strrchr(host, '*'), *domain = star ? strchr(star, '.') : NULL;
    if (!domain)
        return star && !text_equal(host, "127.0.0.*");
    if (!strchr(domain + 1, '.'))
        return !text_is_one_of(
            domain, WORDS(".localhost", ".local", ".internal", ".svc", ".test", ".invalid"));
    /* Under these names only AWS answers, whoever's account stands first. */
    if (text_matches_one_of(
            domain, WORDS("*.vpce.amazonaws.*", "*.iot.[a-z][a-z]-*", "*.kinesisvideo.[a-z][a-z]-*",
                          "*.mediaconvert.[a-z][a-z]-*", "*.mediastore.[a-z][a-z]-*",
                          "*.neptune.amazonaws.*", "*.cloudsearch.amazonaws.*")))
        return false;
    return text_matches_one_of(domain, WORDS("*.amazonaws.*", "*.on.aws", "*.elasticbeanstalk.com",
                                             "*.awsapprunner.com", "*.amplifyapp.com",
                                             ".cloudfront.net", ".co.??", ".com.??"));
}

const char *hosts_loopback_port(const char *pattern)
{
    const char *port;
    AUTO_FREE char *host = host_of_pattern(pattern, &port);
    if (!url_is_loopback(host) && !text_equal(host, "127.0.0.*") && !text_ends(host, ".localhost"))
        return NULL;
    return port ? port : "443";
}

const char *hosts_signing_name(struct table *table, const char *host)
{
    const char *template;
    json_t *name, *templates = table_line(table, TABLE_HOSTS);
    json_object_foreach (templates, template, name)
        if (matches_template(table, template, host))
            return json_string_value(name);
    return NULL;
}

/* SERVICE.amazonaws.com, SERVICE.REGION.amazonaws.com, and anything under S3's names. Longer names,
 * such as a cluster's, a registry's or a load balancer's, are an account's own servers. */
bool hosts_look_like_api(const char *pattern)
{
    const char *port;
    AUTO_FREE char *host = host_of_pattern(pattern, &port);
    AUTO_FREE char *domain = text_format(".%s", host);
    if (!text_matches_one_of(domain, WORDS("*.amazonaws.com", "*.amazonaws.com.cn", "*.api.aws",
                                           "*.amazonaws.com.", "*.api.aws.")))
        return false;
    char *end = strstr(domain, ".amazonaws.com");
    *(end ? end : strstr(domain, ".api.aws")) = '\0';
    AUTO_STRV labels = strv_split(domain, ".");
    return labels.count < 2 ||
           (labels.count == 2 &&
            text_matches_one_of(labels.items[1], WORDS("[a-z][a-z]-*-[0-9]*"))) ||
           text_matches_one_of(domain, WORDS("*.s3", "*.s3.*", "*.s3-[!w]*"));
}

bool hosts_is_metadata(const char *pattern)
{
    AUTO_FREE char *lower = text_lowered(pattern);
    return text_matches_one_of(lower, WORDS("169.254.*", "?fd00:ec2:*", "instance-data*"));
}

bool hosts_match_any(const struct strv *patterns, const struct url *url)
{
    STRV_FOREACH (pattern, patterns)
        if (hosts_match_pattern(pattern, url))
            return true;
    return false;
}

bool hosts_match_pattern(const char *pattern, const struct url *url)
{
    const char *port;
    AUTO_FREE char *host = host_of_pattern(pattern, &port);
    long number = URL_HTTPS_PORT;
    if (text_equal(port, "*"))
        number = url->port;
    else if (port && !text_to_number(port, 1, URL_MAX_PORT, &number))
        return false;
    return url->port == number && (url->is_secure || number != URL_HTTPS_PORT) &&
           (host[0] == '[' ? text_equal(host, url->host)
                           : text_matches_one_of(url->host, WORDS(host)));
}

/* Whether it is a name, and not an address, with more than one label. */
static bool has_labels(const char *host)
{
    return host[0] != '[' && host[strspn(host, "0123456789.")] && strchr(host, '.');
}

/* A prefix before one of the user's own hosts must give a name that is theirs too. "api." before
 * corp.com does. "data-" does not, and neither does anything before a single label, which may be a
 * top-level domain. */
static bool stays_in_domain(const char *prefix, const char *host)
{
    return !*prefix ||
           (text_ends(prefix, ".") && (has_labels(host) || text_equal(host, "localhost")));
}

/* The CLI puts a prefix before the host for some operations, and a bucket's name for S3's. */
static bool match_host(const struct host_rules *rules, const json_t *service, const char *template,
                       bool is_the_users, const char *host, struct host_match *match)
{
    AUTO_STRV its_prefixes = json_strings(json_object_get(service, "prefixes"), NULL);
    AUTO_STRV prefixes = strv_of(WORDS(""));
    strv_add_all(&prefixes, strv_items(&its_prefixes));
    STRV_FOREACH (prefix, &prefixes) {
        if (is_the_users && !stays_in_domain(prefix, template))
            continue;
        AUTO_FREE char *whole = text_format("%s%s", prefix, template);
        if (matches_template(rules->table, whole, host)) {
            bool has_bucket = text_starts(whole, "{label");
            *match = (struct host_match){
                .is_allowed = true, .bucket_in_path = !has_bucket, .bucket_in_host = has_bucket};
            /* The bucket's name ends where the rest of the template begins to fit. */
            const char *rest = has_bucket ? strchr(whole, '.') : NULL;
            while (rest && host[match->bucket_len] &&
                   !matches_template(rules->table, rest, host + match->bucket_len))
                match->bucket_len++;
            return true;
        }
    }
    return false;
}

/* The length of the endpoint's own path, `base`, if the target starts with it; otherwise 0. */
static size_t base_length(const char *base, const char *target)
{
    size_t len = strcspn(base, "?#");
    while (len && base[len - 1] == '/')
        len--;
    return strncmp(base, target, len) == 0 && strchr("/?", target[len]) ? len : 0;
}

/* Several endpoints may share a host, and the one with the longest path is meant. */
static struct host_match match_endpoints(const struct host_rules *rules, const json_t *service,
                                         const struct url *url, const char *target)
{
    struct host_match best = {0};
    STRV_FOREACH (text, &rules->endpoints) {
        AUTO_URL endpoint = {0};
        struct host_match match;
        if (!url_parse(text, &endpoint) || endpoint.is_secure != url->is_secure ||
            endpoint.port != url->port ||
            !match_host(rules, service, endpoint.host, true, url->host, &match))
            continue;
        match.base_len = base_length(endpoint.rest, target);
        if (!best.is_allowed || match.base_len > best.base_len)
            best = match;
    }
    return best;
}

struct host_match hosts_match(const struct host_rules *rules, const json_t *service,
                              const struct url *url, const char *target)
{
    struct host_match match;
    bool is_plain_https = url->is_secure && url->port == URL_HTTPS_PORT;
    AUTO_STRV templates =
        json_strings(is_plain_https ? json_object_get(service, "hosts") : NULL, NULL);
    STRV_FOREACH (template, &templates)
        if (match_host(rules, service, template, false, url->host, &match)) {
            match.is_at_aws = true;
            return match;
        }
    match = match_endpoints(rules, service, url, target);
    if (match.is_allowed)
        return match;
    match = (struct host_match){
        .bucket_in_path = true, .bucket_in_host = has_labels(url->host), .is_by_pattern = true};
    match.is_allowed = hosts_match_any(&rules->patterns, url);
    return match;
}
