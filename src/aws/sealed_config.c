#include "aws/sealed_config.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

#define WITHHELD "withheld-by-aws-mcp"

/* As patterns for fnmatch(3). Those of the last group only say who a profile is. */
static const char *const harmless[] = {
    "region",
    "output",
    "*endpoint*",
    "services",
    "ca_bundle",
    "api_versions",
    "auth_scheme_preference",
    "defaults_mode",
    "disable_host_prefix_injection",
    "disable_request_compression",
    "max_attempts",
    "retry_mode",
    "parameter_validation",
    "request_checksum_calculation",
    "request_min_compression_size_bytes",
    "response_checksum_validation",
    "sdk_ua_app_id",
    "sigv4a_signing_region_set",
    "tcp_keepalive",
    "s3_disable_*",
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

/* The CLI's other settings, which find credentials or need a terminal. */
static const char *const not_needed[] = {
    "aws_*",  "credential_*", "web_identity_*",   "login_*", "sso_*",
    "role_*", "external_id",  "duration_seconds", "cli_*",   "*metadata*",
    "imds_*", "csm_*",        "data_path",        NULL};
/* In any other block, such as `dynamodb =`, where a service or a plugin finds its endpoint. */
static const char *const about_endpoints[] = {"*endpoint*", "verify_ssl", "ca_bundle",
                                              "signature_version", NULL};

/* A plugin may take an endpoint from a setting of its own. If that were missing, its requests would
 * go to AWS, so with `has_plugins` an unknown setting stays, with a value that leads nowhere. */
static void write_setting(struct buf *text, const char *indent, const char *key, const char *value,
                          bool is_known, bool has_plugins)
{
    bool is_shown =
        text_ends(key, "endpoint_url") ||
        (is_known && !text_matches_one_of(key, WORDS("*secret*", "*token*", "*password*")));
    value = is_shown ? value : WITHHELD;
    /* A further line is a setting that was indented by mistake, and may be a secret. */
    if (is_shown || has_plugins)
        buf_printf(text, "%s%s = %.*s\n", indent, key, (int)strcspn(value, "\n"), value);
}

static void write_section(struct buf *text, const char *type, const char *name, json_t *section,
                          bool has_plugins)
{
    AUTO_STRV words = strv_of(type ? WORDS(type, name) : WORDS(name));
    AUTO_FREE char *title = strv_quote(&words);
    buf_printf(text, "[%s]\n", title);
    const char *key, *inner_key;
    json_t *value, *inner;
    json_object_foreach (section, key, value) {
        bool is_known = text_matches_one_of(key, harmless);
        bool may_be_read = has_plugins && !text_matches_one_of(key, not_needed);
        if (json_is_string(value))
            write_setting(text, "", key, json_string_value(value), is_known, may_be_read);
        AUTO_BUF block = {0};
        json_object_foreach (value, inner_key, inner)
            write_setting(&block, "  ", inner_key, json_string_value(inner),
                          is_known || text_matches_one_of(inner_key, about_endpoints), may_be_read);
        if (block.len && !text_matches_one_of(key, WORDS("aws_*", "credential_*")))
            buf_printf(text, "%s =\n%s", key, block.data);
    }
}

void sealed_config_write(const struct aws_config *config, struct buf *text)
{
    const char *name;
    json_t *section;
    json_object_foreach (config->profiles, name, section)
        write_section(text, "profile", name, section, config->plugins);
    json_object_foreach (config->services, name, section)
        write_section(text, "services", name, section, false);
    if (config->plugins)
        buf_add_text(text, "[plugins]\n");
    json_object_foreach (config->plugins, name, section) {
        const char *module = json_text_or_empty(config->plugins, name);
        buf_printf(text, "%s = %.*s\n", name, (int)strcspn(module, "\n"), module);
    }
}

void sealed_config_write_for_sdks(const char *profile, json_t *settings, struct buf *text)
{
    AUTO_JSON *kept = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value)
        if (!text_matches_one_of(key, WORDS("role_arn", "source_profile", "credential_source",
                                            "mfa_serial", "sso_*", "cli_*")))
            json_object_set(kept, key, value);
    write_section(text, text_equal(profile, "default") ? NULL : "profile", profile, kept, false);
}

static void add_endpoints(struct strv *urls, json_t *settings)
{
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value) {
        if (json_is_string(value) && text_ends(key, "endpoint_url"))
            strv_add_unique(urls, json_string_value(value));
        add_endpoints(urls, value);
    }
}

void sealed_config_endpoints(const struct aws_config *config, struct strv *urls)
{
    add_endpoints(urls, config->profiles);
    add_endpoints(urls, config->services);
}
