#include "aws/environment.h"

#include <locale.h>
#include <string.h>

#include "base/env.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"

enum { MAX_VARIABLES = 4096, MAX_NAMED = 20 };

const char *const credentials_mode_names[] = {"both", "env", "aws_config", NULL};

const char *const environment_file_variables[] = {
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
    "AWS_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
    NULL,
};

const char *const environment_search_paths[] = {"PATH", "PYTHONPATH", "LD_LIBRARY_PATH", NULL};

static const char *const everyday[] = {"PATH", "USER", "LOGNAME", "TZ", "LANG", "LC_ALL", NULL};

/* A command may choose these for its `aws`. None holds a secret or can make the CLI run code. */
static const char *const forwarded[] = {
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_DEFAULT_OUTPUT",
    "AWS_RETRY_MODE",
    "AWS_MAX_ATTEMPTS",
    "AWS_ENDPOINT_URL*",
    "TZ",
    "LANG",
    "LC_ALL",
    NULL,
};

static const char *const keys[] = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
                                   "AWS_SESSION_TOKEN", NULL};
/* What describes the keys, and must not be mixed with other keys. */
static const char *const key_details[] = {"AWS_SECURITY_TOKEN", "AWS_CREDENTIAL_EXPIRATION",
                                          "AWS_ACCOUNT_ID", NULL};
static const char *const other_credentials[] = {"AWS_*TOKEN*",     "AWS_*SECRET*", "AWS_*PASSWORD*",
                                                "AWS_CONTAINER_*", "AWS_ROLE_*",   NULL};

static const char *const network_settings[] = {
    "HTTP_PROXY",    "HTTPS_PROXY",  "ALL_PROXY", "NO_PROXY",           "http_proxy",
    "https_proxy",   "all_proxy",    "no_proxy",  "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
    "SSL_CERT_FILE", "SSL_CERT_DIR", NULL,
};

/* Besides the network settings, what the CLI would have heeded. A script's own variables are not
 * worth a notice. */
static const char *const heeded[] = {"AWS_*", "BOTO*", "PYTHON*", "LD_*",       "DYLD_*", "*PAGER",
                                     "HOME",  "PATH",  "TMPDIR",  "KUBECONFIG", NULL};

static void normalize(struct strv *env, const struct environment_options *options)
{
    STRV_FOREACH (entry, options->inherited) {
        const char *value = text_after(entry, "=");
        if (value && !text_starts(entry, "AWS_MCP_") && (*value || !text_starts(entry, "AWS_")))
            strv_add(env, entry);
    }
    for (const char *const *name = environment_file_variables; *name; name++) {
        const char *value = env_value(env, *name);
        AUTO_FREE char *path =
            value ? path_expand(value, options->home, options->start_folder) : NULL;
        env_set(env, *name, path);
    }
    if (options->credentials == CREDENTIALS_AWS_CONFIG) {
        env_unset_matching(env, keys);
        env_unset_matching(env, key_details);
        env_unset_matching(env, other_credentials);
    } else if (options->credentials == CREDENTIALS_ENV) {
        env_unset_matching(env, WORDS("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"));
        /* Keys win over a profile anyway, and without its file the name would be an error. */
        if (env_get(env, keys[0]))
            env_unset_matching(env, WORDS("AWS_PROFILE", "AWS_DEFAULT_PROFILE"));
    }
}

static bool is_usable_locale(const char *name)
{
    if (!name || !text_has_one_of(name, WORDS("UTF-8", "utf8", "utf-8", "UTF8")))
        return false;
    locale_t locale = newlocale(LC_CTYPE_MASK, name, (locale_t)0);
    if (locale)
        freelocale(locale);
    return locale != (locale_t)0;
}

static void add_shared(struct strv *env, const struct strv *own,
                       const struct environment_options *options)
{
    env_copy_matching(env, own, everyday);
    env_copy_matching(env, own, forwarded);
    if (!is_usable_locale(env_value(env, "LC_ALL")))
        env_set(env, "LC_ALL", NULL);
    if (!is_usable_locale(env_value(env, "LANG")))
        env_set(env, "LANG", os_utf8_locale);
    env_set(env, "TERM", "dumb");
    env_copy_matching(env, own, strv_items(options->pass_env));
    env_set(env, "HOME", options->home);
    env_set(env, "TMPDIR", options->scratch);
    env_set(env, "PAGER", "cat");
    env_set(env, "AWS_PAGER", "");
}

void environment_build(const struct environment_options *options, struct strv *for_tools,
                       struct strv *for_cli)
{
    AUTO_STRV own = {0};
    normalize(&own, options);

    /* The session id only adds to the user agent, and costs a database write in every run. */
    env_set(for_cli, "AWS_CLI_SESSION_ID_DISABLED", "true");
    env_set(for_cli, "AWS_CLI_FILE_ENCODING", "UTF-8");
    env_copy_matching(for_cli, &own, WORDS("AWS_*"));
    env_copy_matching(for_cli, &own, network_settings);
    add_shared(for_cli, &own, options);
    env_set(for_cli, "AWS_CLI_AUTO_PROMPT", "off");
    env_set(for_cli, "MANPAGER", "cat");
    /* Keeps the current folder, which a script chooses, off the module path of any helper. */
    env_set(for_cli, "PYTHONSAFEPATH", "1");

    if (options->tool_access == TOOL_ACCESS_CREDENTIALS)
        env_copy_matching(for_tools, &own, WORDS("AWS_*"));
    if (options->tool_access != TOOL_ACCESS_OFFLINE)
        env_copy_matching(for_tools, &own, network_settings);
    add_shared(for_tools, &own, options);
    AUTO_FREE char *path = text_format("%s:%s", options->shim_folder, env_get(&own, "PATH"));
    env_set(for_tools, "PATH", path);
}

void environment_guard_paths(struct strv *for_cli, const struct sandbox_policy *base,
                             const char *cli_program)
{
    AUTO_FREE char *own_folder = path_parent(cli_program);
    for (const char *const *name = environment_search_paths; *name; name++) {
        AUTO_STRV entries = {0};
        AUTO_STRV safe = {0};
        strv_add_split(&entries, env_get(for_cli, *name), ":");
        STRV_FOREACH (entry, &entries)
            if (text_equal(entry, own_folder) ||
                (entry[0] == '/' && !sandbox_policy_can_influence(base, entry)))
                strv_add(&safe, entry);
        AUTO_FREE char *joined = strv_join(&safe, ":");
        env_set(for_cli, *name, safe.count ? joined : NULL);
    }
}

static bool changed(const struct strv *given, const struct strv *asked, const char *name)
{
    return !text_equal(env_value(given, name), env_value(asked, name));
}

static char *forward_keys(struct strv *for_cli, const struct strv *given, const struct strv *asked)
{
    bool new_keys = changed(given, asked, keys[0]) || changed(given, asked, keys[1]) ||
                    changed(given, asked, keys[2]);
    /* The server's keys would silently win over a profile, and the script cannot unset them. */
    bool new_profile = !env_value(given, keys[0]) &&
                       !text_equal(environment_profile(given), environment_profile(asked));
    if (!new_keys && !new_profile)
        return NULL;
    env_unset_matching(for_cli, key_details);
    if (new_profile)
        env_unset_matching(for_cli, WORDS("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_*"));
    size_t set = 0;
    for (const char *const *name = keys; *name; name++) {
        env_set(for_cli, *name, env_value(asked, *name));
        set += env_value(asked, *name) != NULL;
    }
    if (set && !(env_value(asked, keys[0]) && env_value(asked, keys[1])))
        return text_format("not run: set both %s and %s, or neither. With one missing, the "
                           "command could act as another identity.",
                           keys[0], keys[1]);
    return NULL;
}

static void name_ignored(const struct strv *for_cli, const struct strv *given,
                         const struct strv *asked, struct buf *notice)
{
    AUTO_STRV ignored = {0};
    STRV_FOREACH (entry, asked) {
        AUTO_FREE char *name = env_entry_name(entry);
        const char *value = text_after(entry, "=");
        if (*value && ignored.count < MAX_NAMED && !text_equal(value, env_get(given, name)) &&
            !text_equal(value, env_get(for_cli, name)) && text_is_word(name, "_") &&
            (text_matches_one_of(name, heeded) || text_is_one_of(name, network_settings)))
            strv_add(&ignored, name);
    }
    AUTO_FREE char *names = strv_join(&ignored, ", ");
    if (ignored.count)
        buf_printf(notice,
                   "aws-mcp: %s ignored: a command can pass aws only a profile, region, output "
                   "format, retry settings, endpoints, locale and keys\n",
                   names);
}

char *environment_forward(struct strv *for_cli, const struct strv *given, const struct strv *asked,
                          struct buf *notice)
{
    if (asked->count > MAX_VARIABLES)
        return text_format("not run: more than the limit of %d variables are set", MAX_VARIABLES);
    env_unset_matching(for_cli, forwarded);
    STRV_FOREACH (entry, asked) {
        AUTO_FREE char *name = env_entry_name(entry);
        if (text_matches_one_of(name, forwarded) && text_is_word(name, "_"))
            env_set(for_cli, name, env_value(asked, name));
    }
    if (!env_get(for_cli, "LANG"))
        env_set(for_cli, "LANG", os_utf8_locale);
    char *problem = forward_keys(for_cli, given, asked);
    name_ignored(for_cli, given, asked, notice);
    return problem;
}

const char *environment_profile(const struct strv *env)
{
    const char *profile = env_value(env, "AWS_PROFILE");
    profile = profile ? profile : env_value(env, "AWS_DEFAULT_PROFILE");
    return profile ? profile : "default";
}
