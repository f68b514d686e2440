#include "aws/environment.h"

#include <ctype.h>
#include <locale.h>
#include <string.h>

#include "aws/cli_inputs.h"
#include "aws/program_folders.h"
#include "base/env.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"

const char *const credentials_mode_names[] = {"both", "env", "aws_config", NULL};

const char *const environment_search_paths[] = {"PATH", "PYTHONPATH", "LD_LIBRARY_PATH", NULL};

static const char *const everyday[] = {"PATH", "USER", "LOGNAME", NULL};

static const char *const for_a_terminal[] = {
    "TERM",  "TERM_PROGRAM*", "COLORTERM", "COLORFGBG", "NO_COLOR", "FORCE_COLOR", "CLICOLOR*",
    "SHELL", "EDITOR",        "VISUAL",    "PAGER",     "LESS",     NULL};

/* Secrets of other AWS tools, which the CLI does not know. */
static const char *const other_secrets[] = {"AWS_*TOKEN*", "AWS_*SECRET*", "AWS_*PASSWORD*", NULL};

/* A $NAME that is left in a path was unset in the server. If a command may set that variable for
 * the CLI, the command could choose the file, so the dollar sign is replaced. */
static void disarm_variables(char *path)
{
    for (char *sign = path; (sign = strchr(sign, '$')); sign++) {
        const char *start = sign + 1 + (sign[1] == '{');
        size_t len = 0;
        while (isalnum((unsigned char)start[len]) || start[len] == '_')
            len++;
        AUTO_FREE char *name = text_slice(start, len);
        if (cli_input_of(name))
            *sign = '%';
    }
}

/* The CLI would expand such a path too, but with the variables and in the folder of the command. */
static char *expand_entry(const char *entry, const struct environment_options *options)
{
    enum cli_input kind = cli_input_of(entry);
    if (!(kind &
          (INPUTS_READ_FILES | INPUTS_READ_FOLDERS | INPUT_CACHE_FOLDER | INPUT_HISTORY_FILE)))
        return text_copy(entry);
    AUTO_STRV paths = strv_split(text_after(entry, "="), kind & INPUTS_READ_FOLDERS ? ":" : "");
    AUTO_STRV expanded = {0};
    STRV_FOREACH (path, &paths)
        strv_adopt(&expanded,
                   env_expand_path(options->inherited, path, options->home, options->start_folder));
    AUTO_FREE char *name = env_entry_name(entry);
    AUTO_FREE char *value = strv_join(&expanded, ":");
    disarm_variables(value);
    return *value ? text_format("%s=%s", name, value) : NULL;
}

static void normalize(struct strv *env, const struct environment_options *options)
{
    STRV_FOREACH (entry, options->inherited) {
        const char *value = text_after(entry, "=");
        bool counts =
            value && !text_starts(entry, "AWS_MCP_") && (*value || !text_starts(entry, "AWS_"));
        char *expanded = counts ? expand_entry(entry, options) : NULL;
        if (expanded)
            strv_adopt(env, expanded);
    }
    if (options->credentials == CREDENTIALS_AWS_CONFIG) {
        cli_inputs_unset(env, INPUT_KEY | INPUT_KEY_DETAIL | INPUT_CREDENTIAL | INPUT_TOKEN_FILE);
        env_unset_matching(env, other_secrets);
    } else if (options->credentials == CREDENTIALS_ENV) {
        cli_inputs_unset(env, INPUT_CONFIG_FILE);
        /* Keys win over a profile anyway, and without its file the name would be an error. */
        if (env_get(env, "AWS_ACCESS_KEY_ID"))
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
    cli_inputs_copy(env, own, INPUT_SHARED);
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

/* Python runs the first sitecustomize module on its path, and ours runs the next. */
static void add_python_hook(struct strv *env, const char *folder)
{
    if (!folder || strchr(folder, ':'))
        return;
    const char *more = env_value(env, "PYTHONPATH");
    AUTO_FREE char *path = more ? text_format("%s:%s", folder, more) : text_copy(folder);
    env_set(env, "PYTHONPATH", path);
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
    cli_inputs_copy(for_cli, &own, ~(unsigned)INPUT_WITHHELD);
    add_shared(for_cli, &own, options);
    env_set(for_cli, "AWS_CLI_AUTO_PROMPT", "off");
    env_set(for_cli, "MANPAGER", "cat");
    /* A desktop client's PATH would miss credential helpers and session-manager-plugin. */
    AUTO_FREE char *helpers = program_folders_as_path(env_get(&own, "PATH"), options->home);
    env_set(for_cli, "PATH", helpers);
    /* Keeps the current folder, which a script chooses, off the module path of any helper. */
    env_set(for_cli, "PYTHONSAFEPATH", "1");

    if (options->tool_access == TOOL_ACCESS_CREDENTIALS)
        env_copy_matching(for_tools, &own, WORDS("AWS_*"));
    if (options->tool_access != TOOL_ACCESS_OFFLINE)
        cli_inputs_copy(for_tools, &own, INPUTS_NETWORK);
    add_shared(for_tools, &own, options);
    AUTO_FREE char *path = text_format("%s:%s", options->shim_folder, env_get(&own, "PATH"));
    env_set(for_tools, "PATH", path);
    add_python_hook(for_tools, options->python_hook);
    if (!options->program_home)
        return;
    env_set(for_tools, "HOME", options->program_home);
    env_set(for_tools, ENVIRONMENT_GIVEN_PATH, path);
    env_unset_matching(for_tools, for_a_terminal);
    env_copy_matching(for_tools, &own, for_a_terminal);
}

void environment_seal(struct strv *env, const struct strv *pass_env)
{
    cli_inputs_unset(env, INPUT_KEY | INPUT_KEY_DETAIL | INPUT_CREDENTIAL | INPUT_CONFIG_FILE |
                              INPUT_TOKEN_FILE | INPUT_CACHE_FOLDER | INPUT_HISTORY_FILE |
                              INPUT_PROXY);
    env_unset_matching(env, other_secrets);
    for (size_t i = env->count; i-- > 0;) {
        AUTO_FREE char *name = env_entry_name(env->items[i]);
        if (text_starts(name, "AWS_") && !cli_input_of(name) && !strstr(name, "ENDPOINT") &&
            !text_matches_one_of(name, strv_items(pass_env)))
            strv_remove(env, i);
    }
}

void environment_add_for_helpers(struct strv *env, const struct strv *inherited)
{
    env_copy_matching(env, inherited,
                      WORDS("DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
                            "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "GPG_AGENT_INFO", "OP_*"));
}

void environment_guard_paths(struct strv *for_cli, const struct sandbox_policy *base,
                             const char *cli_program)
{
    AUTO_FREE char *own_folder = path_parent(cli_program);
    for (const char *const *name = environment_search_paths; *name; name++) {
        AUTO_STRV entries = strv_split(env_get(for_cli, *name), ":");
        AUTO_STRV safe = {0};
        STRV_FOREACH (entry, &entries)
            if (text_equal(entry, own_folder) ||
                (entry[0] == '/' && !sandbox_policy_can_influence(base, entry)))
                strv_add(&safe, entry);
        AUTO_FREE char *joined = strv_join(&safe, ":");
        env_set(for_cli, *name, safe.count ? joined : NULL);
    }
}

const char *environment_profile(const struct strv *env)
{
    const char *profile = env_value(env, "AWS_PROFILE");
    profile = profile ? profile : env_value(env, "AWS_DEFAULT_PROFILE");
    return profile ? profile : "default";
}
