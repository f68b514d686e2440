#include "aws/sealed_config.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

/* As patterns for fnmatch(3). Those of the last group only say who a profile is. */
static const char *const harmless[] = {
    "region",
    "output",
    "endpoint_url",
    "services",
    "ignore_configured_endpoint_urls",
    "ca_bundle",
    "account_id_endpoint_mode",
    "api_versions",
    "auth_scheme_preference",
    "defaults_mode",
    "disable_host_prefix_injection",
    "disable_request_compression",
    "endpoint_discovery_enabled",
    "max_attempts",
    "retry_mode",
    "parameter_validation",
    "request_checksum_calculation",
    "request_min_compression_size_bytes",
    "response_checksum_validation",
    "sdk_ua_app_id",
    "sigv4a_signing_region_set",
    "sts_regional_endpoints",
    "tcp_keepalive",
    "use_dualstack_endpoint",
    "use_fips_endpoint",
    "s3_disable_*",
    "s3_us_east_1_regional_endpoint",
    "s3_use_arn_region",
    "cli_binary_format",
    "cli_connect_timeout",
    "cli_read_timeout",
    "cli_error_format",
    "cli_follow_urlparam",
    "cli_help_output",
    "cli_timestamp_format",

    "s3",
    "emr",
    "cloudfront",
    "preview",

    "aws_account_id",
    "role_arn",
    "source_profile",
    "credential_source",
    "mfa_serial",
    "sso_account_id",
    "sso_role_name",
    "sso_region",
    "sso_session",
    "sso_start_url",
    NULL,
};

static void write_value(struct buf *text, const json_t *value)
{
    const char *key;
    json_t *nested;
    json_object_foreach ((json_t *)value, key, nested)
        if (!text_matches_one_of(key, WORDS("*secret*", "*token*", "*password*")))
            buf_printf(text, "\n  %s = %s", key, json_string_value(nested));
    /* A further line is a setting that was indented by mistake, and may be a secret. */
    const char *line = json_is_string(value) ? json_string_value(value) : "";
    buf_add(text, line, strcspn(line, "\n"));
    buf_add_char(text, '\n');
}

static void write_section(struct buf *text, const char *type, const char *name, json_t *section,
                          const char *const *keys)
{
    AUTO_STRV words = {0};
    strv_add_all(&words, WORDS(type, name));
    AUTO_FREE char *title = strv_quote(&words);
    buf_printf(text, "[%s]\n", title);
    const char *key;
    json_t *value;
    json_object_foreach (section, key, value) {
        if (text_matches_one_of(key, keys)) {
            buf_printf(text, "%s = ", key);
            write_value(text, value);
        }
    }
}

/* A section about services holds nothing but their endpoints. */
static json_t *endpoints_of(json_t *services)
{
    json_t *endpoints = json_object(), *settings;
    const char *service;
    json_object_foreach (services, service, settings)
        if (json_text_at(settings, "endpoint_url"))
            json_object_set_new(
                endpoints, service,
                json_pack("{sO}", "endpoint_url", json_object_get(settings, "endpoint_url")));
    return endpoints;
}

void sealed_config_write(const struct aws_config *config, struct buf *text)
{
    const char *name;
    json_t *section;
    json_object_foreach (config->profiles, name, section)
        write_section(text, "profile", name, section, harmless);
    json_object_foreach (config->services, name, section) {
        AUTO_JSON *endpoints = endpoints_of(section);
        write_section(text, "services", name, endpoints, WORDS("*"));
    }
    if (config->plugins)
        write_section(text, "plugins", NULL, config->plugins, WORDS("*"));
}

static void add_endpoint(struct strv *urls, const json_t *settings)
{
    if (json_text_at(settings, "endpoint_url"))
        strv_add_unique(urls, json_text_at(settings, "endpoint_url"));
}

void sealed_config_endpoints(const struct aws_config *config, struct strv *urls)
{
    const char *name, *service;
    json_t *section, *settings;
    json_object_foreach (config->profiles, name, section)
        add_endpoint(urls, section);
    json_object_foreach (config->services, name, section)
        json_object_foreach (section, service, settings)
            add_endpoint(urls, settings);
}
