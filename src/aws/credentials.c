#include "aws/credentials.h"

#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static char *file_path(const struct credentials *credentials, const char *variable,
                       const char *usual)
{
    const char *custom = env_get(credentials->env, variable);
    return custom ? text_copy(custom) : path_join(credentials->home, usual);
}

void credentials_init(struct credentials *credentials, enum credentials_mode mode,
                      const struct strv *env, const char *home)
{
    *credentials = (struct credentials){.mode = mode, .env = env, .home = home};
    credentials->config_path = file_path(credentials, "AWS_CONFIG_FILE", ".aws/config");
    credentials->credentials_path =
        file_path(credentials, "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials");
}

static void add_named_file(struct credentials *credentials, const char *name)
{
    if (!name || (name[0] != '/' && name[0] != '~'))
        return;
    AUTO_FREE char *path = path_expand(name, credentials->home, "/");
    strv_add_unique(&credentials->named_files, path);
}

static void add_helper(struct credentials *credentials, const char *command)
{
    AUTO_STRV words = {0};
    if (!command || !aws_config_split(command, &words) || !words.count)
        return;
    strv_add_unique(&credentials->helpers, words.items[0]);
    for (size_t i = 1; i < words.count; i++) {
        const char *value = words.items[i][0] == '-' ? text_after(words.items[i], "=") : NULL;
        add_named_file(credentials, value ? value : words.items[i]);
    }
}

static void forget_files(struct credentials *credentials)
{
    aws_config_free(&credentials->config);
    strv_free(&credentials->named_files);
    strv_free(&credentials->helpers);
    buf_free(&credentials->version);
}

void credentials_refresh(struct credentials *credentials)
{
    AUTO_BUF version = {0};
    file_fingerprint_content(&version, credentials->config_path);
    file_fingerprint_content(&version, credentials->credentials_path);
    if (!credentials->config.unread && text_equal(version.data, credentials->version.data))
        return;
    forget_files(credentials);
    buf_add_text(&credentials->version, version.data);
    if (credentials->mode != CREDENTIALS_ENV) {
        aws_config_load(&credentials->config, credentials->config_path, AWS_CONFIG_FILE);
        aws_config_load(&credentials->config, credentials->credentials_path, AWS_CREDENTIALS_FILE);
    }
    for (const char *const *name = environment_file_variables; *name; name++)
        add_named_file(credentials, env_get(credentials->env, *name));
    const char *name;
    json_t *profile;
    json_object_foreach (credentials->config.profiles, name, profile) {
        add_named_file(credentials, json_text_at(profile, "ca_bundle"));
        add_named_file(credentials, json_text_at(profile, "web_identity_token_file"));
        add_helper(credentials, json_text_at(profile, "credential_process"));
    }
}

const char *credentials_profile(const struct credentials *credentials)
{
    return environment_profile(credentials->env);
}

const char *credentials_region(const struct credentials *credentials)
{
    const char *region = env_value(credentials->env, "AWS_REGION");
    region = region ? region : env_value(credentials->env, "AWS_DEFAULT_REGION");
    return region
               ? region
               : aws_config_value(&credentials->config, credentials_profile(credentials), "region");
}

void credentials_free(struct credentials *credentials)
{
    forget_files(credentials);
    free(credentials->config_path);
    free(credentials->credentials_path);
}
