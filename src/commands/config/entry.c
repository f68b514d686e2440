#include "commands/config/entry.h"

#include <string.h>

#include "aws/cli_inputs.h"
#include "aws/environment.h"
#include "aws/install.h"
#include "aws/program_folders.h"
#include "base/env.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"

/* The least that a desktop client gives a server. */
#define SHORT_PATH "/usr/bin:/bin"

/* What commands could write if the client started the server in the current folder. */
static void list_writable(const struct app *app, struct sandbox_policy *writable)
{
    const struct settings *settings = &app->settings;
    AUTO_FREE char *home = path_resolve(app->home, NULL);
    sandbox_policy_allow_write(writable, "/tmp");
    if (settings->workspace)
        sandbox_policy_allow_write(writable, settings->workspace);
    else if (home && !path_within(home, app->start_folder))
        sandbox_policy_allow_write(writable, app->start_folder);
    STRV_FOREACH (path, &settings->write_paths)
        sandbox_policy_allow_write(writable, path);
}

/* "uvx" or "npx" if the path lies in that program's cache, and otherwise NULL. */
static const char *cache_owner(const char *path)
{
    if (text_matches_one_of(path, WORDS("*/archive-v[0-9]*/*", "*/environments-v[0-9]*/*")))
        return "uvx";
    return strstr(path, "/_npx/") ? "npx" : NULL;
}

/* A package manager's link stays when an upgrade moves the file. One that commands could point
 * elsewhere is passed over, since the client runs it unconfined. */
static char *lasting_path(const struct app *app, const char *self,
                          const struct sandbox_policy *writable)
{
    AUTO_FREE char *search_path = program_folders_as_path(env_get(&app->env, "PATH"), app->home);
    AUTO_STRV folders = strv_split(search_path, ":");
    STRV_FOREACH (folder, &folders) {
        AUTO_FREE char *link = path_join(folder, "aws-mcp");
        AUTO_FREE char *real = link[0] == '/' ? path_resolve(link, NULL) : NULL;
        if (text_equal(real, self) && !text_equal(link, self) && !cache_owner(link) &&
            !sandbox_policy_can_influence(writable, link))
            return text_copy(link);
    }
    return text_copy(self);
}

static void warn_if_in_this_folder(const struct app *app, const char *path,
                                   const struct sandbox_policy *writable)
{
    if (!app->settings.workspace &&
        text_equal(sandbox_policy_writer(writable, path), app->start_folder))
        log_write(LOG_WARNING,
                  "%s lies in this folder. If the client starts the server here, commands could "
                  "change it, and a sealed server will run nothing. Keep it elsewhere, or give "
                  "--workspace.",
                  path);
}

/* Names the CLI that the shell has, unless the server would find the same with a short PATH. */
static char *name_cli(struct config_entry *entry, const struct app *app,
                      struct install_search search)
{
    AUTO_FREE char *found = install_find(&search);
    if (!found && search.wanted)
        return install_advice(search.wanted);
    if (!found) {
        AUTO_FREE char *advice = install_advice(NULL);
        log_write(LOG_WARNING, "%s", advice);
        return NULL;
    }
    warn_if_in_this_folder(app, found, search.commands);
    AUTO_STRV bare = {0};
    env_set(&bare, "PATH", SHORT_PATH);
    search.env = &bare;
    AUTO_FREE char *found_bare = install_find(&search);
    if (text_equal(found, found_bare))
        return NULL;
    /* A version manager's shim outlasts the version behind it. */
    AUTO_FREE char *on_path =
        path_find_program(search.wanted ? search.wanted : "aws", env_get(&app->env, "PATH"), "/");
    const char *cli = on_path && strstr(on_path, "/shims/") ? on_path : found;
    env_set(&entry->flags, "--cli", cli);
    log_write(LOG_INFO, "--cli names the AWS CLI on your PATH, which the client's may lack.");
    return NULL;
}

static char *choose_programs(struct config_entry *entry, const struct app *app)
{
    AUTO_FREE char *self = os_program_path();
    if (!self)
        return text_errno("cannot find this program's own file");
    struct sandbox_policy writable = {0};
    list_writable(app, &writable);
    entry->command = lasting_path(app, self, &writable);
    if (cache_owner(entry->command))
        log_write(LOG_WARNING,
                  "This program lies in the cache of %s, so its path lasts only as long as that "
                  "cache. For a lasting one, run `uv tool install aws-mcp-native` or `npm install "
                  "-g aws-mcp-native`, and then `aws-mcp config` again.",
                  cache_owner(entry->command));
    warn_if_in_this_folder(app, self, &writable);
    STRV_FOREACH (variable, &entry->env) {
        AUTO_FREE char *name = env_entry_name(variable);
        if (cli_input_of(name) & INPUTS_READ_FILES)
            warn_if_in_this_folder(app, env_get(&entry->env, name), &writable);
    }
    char *problem = name_cli(entry, app,
                             (struct install_search){.wanted = app->settings.cli,
                                                     .env = &app->env,
                                                     .home = app->home,
                                                     .self = self,
                                                     .commands = &writable});
    sandbox_policy_free(&writable);
    return problem;
}

enum {
    INPUTS_PATHS =
        INPUTS_READ_FILES | INPUTS_READ_FOLDERS | INPUT_CACHE_FOLDER | INPUT_HISTORY_FILE,
};

/* Only variables that are known to hold no secret are printed. */
static bool may_be_printed(const char *name, const char *value)
{
    enum cli_input kind = cli_input_of(name);
    /* A URL can hold a password, or a token in its query. */
    if (kind == INPUT_PROXY || strstr(name, "_ENDPOINT"))
        return kind && !strpbrk(value, "@?");
    if (kind & (INPUT_SHARED | INPUT_SETTING))
        return text_matches_one_of(name, WORDS("AWS_*", "BOTO*"));
    return kind & (INPUT_RESTRICTION | INPUTS_PATHS) ||
           text_is_one_of(name, WORDS("AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME", "XDG_CACHE_HOME",
                                      "XDG_DATA_HOME", "XDG_STATE_HOME"));
}

static bool would_be_missed(const struct app *app, const char *name)
{
    if (text_starts(name, "AWS_MCP_"))
        return text_equal(name, "AWS_MCP_TOKEN");
    enum cli_input kind = cli_input_of(name);
    return kind == INPUT_PROXY || (text_starts(name, "AWS_") && kind != INPUT_WITHHELD) ||
           text_matches_one_of(name, strv_items(&app->settings.pass_env));
}

/* These belong to the login or to other tools, so today's value must not be written down. */
static bool is_ambient(const char *name, const struct strv *for_helpers)
{
    /* Codex passes these on without being told. */
    if (text_is_one_of(name, WORDS("LANG", "LC_ALL", "TZ")))
        return false;
    /* A version manager finds the CLI by them. */
    if (text_matches_one_of(name, WORDS("PYENV_*", "ASDF_*", "MISE_*", "XDG_CONFIG_HOME")))
        return true;
    return cli_input_of(name) & (INPUT_SHARED | INPUT_SETTING) || env_get(for_helpers, name);
}

static char *with_absolute_paths(const struct app *app, const char *name, const char *value)
{
    enum cli_input kind = cli_input_of(name);
    if (!(kind & INPUTS_PATHS))
        return text_copy(value);
    AUTO_STRV paths = strv_split(value, kind & INPUTS_READ_FOLDERS ? ":" : "");
    AUTO_STRV absolute = {0};
    STRV_FOREACH (path, &paths)
        strv_adopt(&absolute, env_expand_path(&app->env, path, app->home, app->start_folder));
    return strv_join(&absolute, ":");
}

static void copy_variables(struct config_entry *entry, const struct app *app)
{
    AUTO_STRV for_helpers = {0};
    environment_add_for_helpers(&for_helpers, &app->env);
    STRV_FOREACH (variable, &app->env) {
        AUTO_FREE char *name = env_entry_name(variable);
        const char *value = env_value(&app->env, name);
        if (!value || !text_is_word(name, "_"))
            continue;
        if (may_be_printed(name, value)) {
            AUTO_FREE char *lasting = with_absolute_paths(app, name, value);
            env_set(&entry->env, name, lasting);
        } else if (would_be_missed(app, name)) {
            strv_add_unique(&entry->left_out, name);
        } else if (is_ambient(name, &for_helpers)) {
            strv_add_unique(&entry->ambient, name);
        }
    }
}

char *config_entry_build(struct config_entry *entry, const struct app *app)
{
    entry->timeout = app->settings.timeout;
    copy_variables(entry, app);
    strv_add(&entry->flags, app->settings.sealed ? "--sealed" : "--sealed=false");
    char *problem = settings_to_flags(&app->settings, &entry->flags);
    return problem ? problem : choose_programs(entry, app);
}

struct strv config_entry_names_to_pass(const struct config_entry *entry)
{
    struct strv names = strv_of(strv_items(&entry->left_out));
    /* The shell's keys may be temporary ones on another day, and those fail without their token. */
    if (strv_has(&names, "AWS_ACCESS_KEY_ID"))
        strv_add_unique(&names, "AWS_SESSION_TOKEN");
    strv_add_all(&names, strv_items(&entry->ambient));
    return names;
}

void config_entry_free(struct config_entry *entry)
{
    free(entry->command);
    strv_free(&entry->flags);
    strv_free(&entry->env);
    strv_free(&entry->left_out);
    strv_free(&entry->ambient);
}
