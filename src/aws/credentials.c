#include "aws/credentials.h"

#include <string.h>

#include "aws/cli_inputs.h"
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

/* A relative name is passed over: it would be looked up in a folder that a script chooses. */
static void add_named(const struct credentials *credentials, struct strv *paths, const char *name)
{
    if (!name || text_starts(name, "/dev/null") ||
        !(name[0] == '/' || name[0] == '~' || name[0] == '$'))
        return;
    AUTO_FREE char *path = env_expand_path(credentials->env, name, credentials->home, "/dev/null");
    strv_add_unique(paths, path);
}

static void add_folders(const struct credentials *credentials, struct strv *paths, const char *list)
{
    AUTO_STRV names = strv_split(list, ":");
    STRV_FOREACH (name, &names)
        if (name[0] == '/')
            add_named(credentials, paths, name);
}

static bool is_program(const struct credentials *credentials, const char *word)
{
    AUTO_FREE char *program =
        path_find_program(word, env_get(credentials->env, "PATH"), "/dev/null");
    return program != NULL;
}

/* The real helper may stand behind `env` or `timeout`, or inside the argument of `sh -c`. So every
 * word may be a program or a file. One that is neither grants nothing. */
static void add_helper(struct credentials *credentials, const char *command)
{
    AUTO_STRV words = {0};
    if (!command || !aws_config_split(command, &words))
        return;
    for (size_t i = 1, outer = words.count; i < outer; i++) {
        if (!text_matches_one_of(words.items[i - 1], WORDS("-c", "-[a-z]c")))
            continue;
        AUTO_STRV steps = strv_split(words.items[i], ";|&<>()`");
        STRV_FOREACH (step, &steps)
            aws_config_split(step, &words);
    }
    STRV_FOREACH (word, &words) {
        const char *value = text_after(word, "=");
        add_named(credentials, &credentials->named_files, word);
        add_named(credentials, &credentials->named_files, value);
        AUTO_FREE char *name =
            strchr("~$", word[0])
                ? env_expand_path(credentials->env, word, credentials->home, "/dev/null")
                : text_copy(word);
        /* The first may be installed later. Looking for all at each launch would be slow. */
        if (word == words.items[0])
            strv_add_unique(&credentials->helpers, name);
        else if (is_program(credentials, name))
            strv_add_unique(&credentials->inner_helpers, name);
    }
}

static void forget_files(struct credentials *credentials)
{
    aws_config_free(&credentials->config);
    strv_free(&credentials->named_files);
    strv_free(&credentials->secret_files);
    strv_free(&credentials->ca_files);
    strv_free(&credentials->named_folders);
    strv_free(&credentials->plugin_folders);
    strv_free(&credentials->helpers);
    strv_free(&credentials->inner_helpers);
    credentials->keeps_history = false;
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
    STRV_FOREACH (entry, credentials->env) {
        if (cli_input_of(entry) == INPUT_CA_FILE)
            add_named(credentials, &credentials->ca_files, text_after(entry, "="));
        else if (cli_input_of(entry) & INPUTS_READ_FILES)
            add_named(credentials, &credentials->secret_files, text_after(entry, "="));
        else if (cli_input_of(entry) & INPUTS_READ_FOLDERS)
            add_folders(credentials, &credentials->named_folders, text_after(entry, "="));
    }
    add_folders(credentials, &credentials->plugin_folders,
                json_text_at(credentials->config.plugins, "cli_legacy_plugin_path"));
    strv_add_all(&credentials->named_folders, strv_items(&credentials->plugin_folders));
    const char *name;
    json_t *profile;
    json_object_foreach (credentials->config.profiles, name, profile) {
        add_named(credentials, &credentials->ca_files, json_text_at(profile, "ca_bundle"));
        add_named(credentials, &credentials->secret_files,
                  json_text_at(profile, "web_identity_token_file"));
        add_helper(credentials, json_text_at(profile, "credential_process"));
        credentials->keeps_history |= text_equal(json_text_at(profile, "cli_history"), "enabled");
    }
    strv_add_all(&credentials->named_files, strv_items(&credentials->secret_files));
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

bool credentials_are_at(const struct credentials *credentials, const char *path)
{
    AUTO_FREE char *folder = path_join(credentials->home, ".aws");
    for (const char *const *at =
             WORDS(folder, credentials->config_path, credentials->credentials_path);
         *at; at++) {
        AUTO_FREE char *real = path_resolve(*at, NULL);
        if (real && path_within(path, real))
            return true;
    }
    return false;
}

uint64_t credentials_fingerprint(const struct credentials *credentials)
{
    AUTO_BUF facts = {0};
    buf_add_text(&facts, buf_text(&credentials->version));
    STRV_FOREACH (path, &credentials->named_files)
        file_fingerprint_content(&facts, path);
    AUTO_STRV sign_ins = {0};
    strv_adopt(&sign_ins, path_join(credentials->home, ".aws/sso/cache"));
    strv_adopt(&sign_ins, file_path(credentials, "AWS_LOGIN_CACHE_DIRECTORY", ".aws/login/cache"));
    STRV_FOREACH (folder, &sign_ins) {
        AUTO_STRV names = {0};
        file_list(folder, false, &names);
        STRV_FOREACH (name, &names) {
            AUTO_FREE char *path = path_join(folder, name);
            file_fingerprint_content(&facts, path);
        }
    }
    return text_hash(buf_text(&facts));
}

void credentials_free(struct credentials *credentials)
{
    forget_files(credentials);
    free(credentials->config_path);
    free(credentials->credentials_path);
}
