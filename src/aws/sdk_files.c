#include "aws/sdk_files.h"

#include <string.h>

#include "aws/cli_inputs.h"
#include "aws/identity.h"
#include "aws/sealed_config.h"
#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

/* The current profile under another name, for when that name alone means other keys. */
#define VARIABLES_PROFILE "aws-mcp-variables"
#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"
enum { MAX_BUNDLE = 8 * MIB };

static char *path_of(const struct launch_basis *basis, const char *name)
{
    return text_format("%s/sdk/%s", basis->plugin_folder, name);
}

static bool write_file(const struct launch_basis *basis, const char *name, const struct buf *text)
{
    AUTO_FREE char *path = path_of(basis, name);
    AUTO_FREE char *folder = path_parent(path);
    return file_make_folders(folder) && file_replace(path, buf_text(text), text->len);
}

static char *key_id_for(const struct credentials *credentials, const char *profile)
{
    if (!profile || (text_equal(profile, credentials_profile(credentials)) &&
                     !identity_is_ambiguous(credentials)))
        return text_copy(STAND_IN_FOR_CURRENT);
    struct buf id = {0};
    buf_add_text(&id, STAND_IN_FOR_PROFILE);
    for (const unsigned char *at = (const unsigned char *)profile; *at; at++)
        buf_printf(&id, "%02x", *at);
    return buf_take(&id);
}

struct texts {
    struct buf config, credentials;
};

/* A stand-in goes into the file that the profile's real source is in. So a script with a config or
 * a credentials file of its own loses the same profiles as in a terminal. `profile` is NULL for the
 * keys in variables. */
static void add_profile(struct texts *texts, const struct credentials *credentials,
                        const char *name, const char *profile, json_t *settings)
{
    AUTO_FREE char *id = key_id_for(credentials, profile);
    AUTO_FREE char *keys =
        text_format("aws_access_key_id = %s\naws_secret_access_key = " STAND_IN_SECRET "\n", id);
    bool is_in_config = false;
    for (const char *const *key =
             WORDS("role_arn", "sso_account_id", "login_session", "credential_process");
         *key && profile; key++)
        is_in_config |= aws_config_value(&credentials->config, profile, *key) != NULL;
    sealed_config_write_for_sdks(name, settings, &texts->config);
    if (is_in_config)
        buf_add_text(&texts->config, keys);
    else
        buf_printf(&texts->credentials, "[%s]\n%s", name, keys);
}

bool sdk_files_write_profiles(const struct launch_basis *basis, const struct aws_config *shown)
{
    const struct credentials *credentials = &basis->credentials;
    const char *current = credentials_profile(credentials), *name;
    json_t *settings, *of_current = json_object_get(shown->profiles, current);
    struct texts texts = {0};
    json_object_foreach (shown->profiles, name, settings)
        add_profile(&texts, credentials, name, name, settings);
    if (!of_current && launch_basis_shows(basis, current) && !strpbrk(current, "\r\n"))
        add_profile(&texts, credentials, current, current, NULL);
    if (identity_is_ambiguous(credentials) && launch_basis_shows(basis, current))
        add_profile(&texts, credentials, VARIABLES_PROFILE, NULL, of_current);
    sealed_config_write(&(struct aws_config){.services = shown->services}, &texts.config);
    bool is_written = write_file(basis, "config", &texts.config) &&
                      write_file(basis, "credentials", &texts.credentials);
    buf_free(&texts.config);
    buf_free(&texts.credentials);
    return is_written;
}

/* Only the certificates, since such a file can hold a key too. Returns whether it could be read. */
static bool add_certificates(struct buf *bundle, const char *path)
{
    AUTO_BUF text = {0};
    bool is_read = path_is_file(path) && file_read(path, MAX_BUNDLE, &text);
    for (const char *start, *end = buf_text(&text);
         (start = strstr(end, BEGIN)) && (end = strstr(start + strlen(BEGIN), "-----"));)
        if (text_starts(end, END)) {
            buf_add(bundle, start, (size_t)(end - start));
            buf_add_text(bundle, END "\n");
        }
    return is_read;
}

/* In a tunnel a program meets the real host, so it needs the user's CAs and the system's too. */
void sdk_files_write_trust(struct launch_basis *basis, const char *authority)
{
    AUTO_FREE char *last = path_of(basis, "all.pem");
    AUTO_BUF version = {0};
    buf_add_text(&version, authority);
    STRV_FOREACH (path, &basis->credentials.ca_files)
        file_fingerprint_content(&version, path);
    if (text_equal(version.data, basis->trust_version.data) && path_exists(last))
        return;
    AUTO_BUF bundle = {0};
    buf_add_text(&bundle, authority);
    bool is_written = write_file(basis, "proxy.pem", &bundle);
    STRV_FOREACH (path, &basis->credentials.ca_files)
        add_certificates(&bundle, path);
    is_written = is_written && write_file(basis, "extra.pem", &bundle);
    const char *const *system =
        WORDS("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
              "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem");
    while (*system && !add_certificates(&bundle, *system))
        system++;
    buf_truncate(&basis->trust_version, 0);
    if (is_written && write_file(basis, "all.pem", &bundle))
        buf_add_text(&basis->trust_version, version.data);
}

/* The user's settings that the CLI has, and the tool jail lacks. */
static void add_settings(const struct launch_basis *basis, const struct strv *tool_env,
                         struct strv *added)
{
    STRV_FOREACH (entry, &basis->run_env) {
        bool is_for_sdks = cli_input_of(entry) & INPUT_SETTING &&
                           text_matches_one_of(entry, WORDS("AWS_*", "BOTO*")) &&
                           !text_starts(entry, "AWS_CLI_");
        if ((is_for_sdks ||
             text_matches_one_of(entry, WORDS("AWS_BEARER_TOKEN_*=" STAND_IN_PLACEHOLDER))) &&
            !strv_has(tool_env, entry))
            strv_add(added, entry);
    }
    if (identity_is_ambiguous(&basis->credentials))
        env_set(added, "AWS_PROFILE", VARIABLES_PROFILE);
}

static void add_for_all_programs(const struct launch_basis *basis, const struct strv *tool_env,
                                 const char *proxy_url, struct strv *added)
{
    static const char *const files[][2] = {
        {"AWS_CONFIG_FILE", "config"},     {"AWS_SHARED_CREDENTIALS_FILE", "credentials"},
        {"AWS_CA_BUNDLE", "proxy.pem"},    {"NODE_EXTRA_CA_CERTS", "extra.pem"},
        {"SSL_CERT_FILE", "all.pem"},      {"CURL_CA_BUNDLE", "all.pem"},
        {"REQUESTS_CA_BUNDLE", "all.pem"}, {"GIT_SSL_CAINFO", "all.pem"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *path = path_of(basis, files[i][1]);
        env_set(added, files[i][0], path);
    }
    for (const char *const *name = WORDS("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy");
         *name; name++)
        env_set(added, *name, proxy_url);
    env_set(added, "AWS_SDK_LOAD_CONFIG", "1"); /* for the older SDKs for Go and JavaScript */
    /* These would call their makers at each start. */
    env_set(added, "CHECKPOINT_DISABLE", "1");
    env_set(added, "CDK_DISABLE_CLI_TELEMETRY", "true");
    env_set(added, "CDK_DISABLE_VERSION_CHECK", "true");
    env_set(added, "CDK_NOTICES", "false");
    env_set(added, "npm_config_update_notifier", "false");
    /* NODE_OPTIONS takes a path in the quotes of JSON. */
    AUTO_FREE char *hook = path_join(basis->plugin_folder, "aws_mcp/script/node.js");
    AUTO_JSON *quoted = json_text(hook);
    AUTO_BUF options = {0};
    buf_printf(&options, "%s --require ",
               env_value(tool_env, "NODE_OPTIONS") ? env_get(tool_env, "NODE_OPTIONS") : "");
    json_write(&options, quoted);
    env_set(added, "NODE_OPTIONS", options.data + (options.data[0] == ' '));
}

/* plugin/script/link.py and node.js read it. By "given", they tell what the script has changed.
 * "users_profile" is the AWS_PROFILE that VARIABLES_PROFILE has replaced, or empty for none. */
static void add_for_hooks(const struct launch_basis *basis, const struct strv *tool_env,
                          struct sdk_route route, struct strv *added)
{
    AUTO_STRV given = {0};
    const struct strv *both[] = {tool_env, added};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        env_copy_matching(&given, both[i], WORDS("HOME", "AWS_*PROFILE", "AWS_*REGION"));
        cli_inputs_copy(&given, both[i], INPUT_PROXY | INPUT_CONFIG_FILE);
    }
    AUTO_FREE char *folder = path_of(basis, "");
    AUTO_JSON *settings =
        json_pack("{so so sb sb}", "given", json_texts(&given), "folder", json_text(folder),
                  "is_supervised", route.is_supervised, "has_network", route.has_network);
    const char *profile = env_value(tool_env, "AWS_PROFILE");
    if (identity_is_ambiguous(&basis->credentials))
        json_object_set_new(settings, "users_profile", json_text(profile ? profile : ""));
    AUTO_BUF text = {0};
    json_write(&text, settings);
    env_set(added, "_AWS_MCP_HOOKS", text.data);
}

void sdk_files_variables(const struct launch_basis *basis, const struct strv *tool_env,
                         struct sdk_route route, struct strv *added)
{
    add_settings(basis, tool_env, added);
    if (route.proxy_url)
        add_for_all_programs(basis, tool_env, route.proxy_url, added);
    add_for_hooks(basis, tool_env, route, added);
}

static bool has_own_files(const struct launch_basis *basis, const char *home)
{
    if (!home || text_equal(home, env_get(&basis->tool_env, "HOME")))
        return false;
    AUTO_FREE char *config = path_join(home, ".aws/config");
    AUTO_FREE char *credentials = path_join(home, ".aws/credentials");
    return path_exists(config) || path_exists(credentials);
}

json_t *sdk_files_misleading(const struct launch_basis *basis, const struct strv *variables)
{
    const struct credentials *credentials = &basis->credentials;
    if (has_own_files(basis, env_value(variables, "HOME")))
        return json_pack("{ss ss}", "stand_ins", "*", "reason",
                         "comes from a program whose HOME has AWS files of its own, and would have "
                         "used the user's profile in their place. Leave HOME as it is, and choose "
                         "with AWS_PROFILE.");
    if (env_value(variables, "AWS_PROFILE") || !identity_is_ambiguous(credentials))
        return NULL;
    AUTO_FREE char *id = key_id_for(credentials, credentials_profile(credentials));
    return json_pack("{ss ss}", "stand_ins", id, "reason",
                     "comes from a program with no AWS_PROFILE, and would have used other keys "
                     "than `aws` does. Set AWS_PROFILE to " VARIABLES_PROFILE ", as it was.");
}

char *sdk_files_upstream_ca(const struct launch_basis *basis, const char *profile)
{
    const struct strv *env = &basis->cli_env;
    const char *own =
        profile ? aws_config_value(&basis->credentials.config, profile, "ca_bundle") : NULL;
    if (env_value(env, "AWS_CA_BUNDLE") || !own)
        return text_copy(env_value(env, env_value(env, "AWS_CA_BUNDLE") ? "AWS_CA_BUNDLE"
                                                                        : "REQUESTS_CA_BUNDLE"));
    return env_expand_path(env, own, basis->options.home, "/");
}
