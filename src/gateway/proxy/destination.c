#include "gateway/proxy/destination.h"

#include "base/mem.h"
#include "base/text.h"

/* With `or_beneath`, also a name beneath an endpoint's, such as a bucket's. */
static bool is_an_endpoint(const struct permit *permit, const struct url *url, bool or_beneath)
{
    STRV_FOREACH (text, &permit->hosts.endpoints) {
        AUTO_URL endpoint = {0};
        if (!url_parse(text, &endpoint) || endpoint.port != url->port)
            continue;
        AUTO_FREE char *domain = text_format(".%s", endpoint.host);
        if (text_equal(url->host, endpoint.host) || (or_beneath && text_ends(url->host, domain)))
            return true;
    }
    return false;
}

/* Whatever is known to serve AWS's API comes first, so that no tunnel leads round the rules. */
enum destination destination_of(const struct permit *permit, const struct url *url)
{
    if (hosts_signing_name(permit->parts->table, url->host) || is_an_endpoint(permit, url, false) ||
        hosts_match_any(&permit->hosts.patterns, url))
        return DESTINATION_READ;
    const char *call = json_text_or_empty(permit->rules, "call");
    if (!permit->only_reads && given_urls_have_session(permit->parts->given_urls, call, url))
        return DESTINATION_TUNNEL;
    /* A mistyped region, or a service that the CLI lacks, is refused in the SDK's own terms. */
    if (hosts_look_like_api(url->host))
        return DESTINATION_READ;
    if (!permit->only_reads && hosts_match_any(&permit->tunnels, url))
        return DESTINATION_TUNNEL;
    return is_an_endpoint(permit, url, true) ? DESTINATION_READ : DESTINATION_CLOSED;
}

char *destination_entry(const struct url *url)
{
    return url->port == URL_HTTPS_PORT ? text_copy(url->host)
                                       : text_format("%s:%d", url->host, url->port);
}

char *destination_advice(const struct permit *permit, const struct url *url)
{
    AUTO_FREE char *entry = destination_entry(url);
    if (hosts_is_metadata(url->host))
        return text_copy("A program asked for this machine's instance metadata, which is closed to "
                         "commands. Give it a profile and a region.");
    if (hosts_match_any(&permit->tunnels, url))
        return text_format("A program could not connect to %s, since aws_cli_read has no tunnels. "
                           "Use aws_cli_script.",
                           entry);
    return text_format("A program could not connect to %s, which is no host of AWS's API. The user "
                       "can add %s to AWS_MCP_TUNNELS%s, or to AWS_MCP_ENDPOINTS if it takes "
                       "requests signed for AWS.",
                       entry, entry, permit->only_reads ? " for aws_cli_script" : "");
}
