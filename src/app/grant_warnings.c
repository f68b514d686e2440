#include "app/grant_warnings.h"

#include <string.h>

#include "aws/cli_inputs.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static void check_writable(const struct app *app, struct strv *warnings, const char *path,
                           const char *consequence)
{
    const struct sandbox_policy *base = &app->plan->shared_policy;
    if (!path || !sandbox_policy_can_influence(base, path))
        return;
    const char *grant = sandbox_policy_writer(base, path);
    strv_adopt(warnings, text_format("Commands may write %s, so they can %s (%s). Move it, or "
                                     "narrow AWS_MCP_WORKSPACE and AWS_MCP_WRITE_PATHS.",
                                     grant ? grant : "a link on the way", consequence, path));
}

static void check_secret(const struct app *app, struct strv *warnings, const char *path,
                         const char *what)
{
    const struct sandbox_policy *base = &app->plan->shared_policy;
    const char *grant = path && path_exists(path) ? sandbox_policy_reader(base, path) : NULL;
    if (grant)
        strv_adopt(warnings, text_format("Every program may read %s, and with it %s (%s). Move "
                                         "that elsewhere, or narrow the grant.",
                                         grant, what, path));
}

static void check_credentials(const struct app *app, struct strv *warnings)
{
    const struct credentials *credentials = &app->plan->credentials;
    const char *run_code = "change the AWS configuration and run code beside the credentials";
    check_writable(app, warnings, credentials->config_path, run_code);
    if (!sandbox_policy_can_influence(&app->plan->shared_policy, credentials->config_path))
        check_writable(app, warnings, credentials->credentials_path, run_code);
    if (app->settings.tool_access == TOOL_ACCESS_CREDENTIALS)
        return;
    AUTO_STRV secrets = {0};
    AUTO_FREE char *tokens = path_join(app->home, ".aws/sso/cache");
    strv_add_all(&secrets, WORDS(credentials->credentials_path, credentials->config_path, tokens));
    STRV_FOREACH (entry, &app->plan->cli_env)
        if (cli_input_of(entry) & (INPUT_TOKEN_FILE | INPUT_CACHE_FOLDER))
            strv_add(&secrets, text_after(entry, "="));
    size_t before = warnings->count;
    STRV_FOREACH (path, &secrets)
        if (warnings->count == before)
            check_secret(app, warnings, path, "AWS credentials");
    STRV_FOREACH (entry, &app->plan->tool_env)
        if (text_starts(entry, "AWS_SECRET_ACCESS_KEY="))
            strv_add(warnings, "AWS_MCP_PASS_ENV gives the AWS keys to every program.");
}

/* Such a program is looked up in the command's folder, which a script chooses and fills. */
static void check_helpers(const struct app *app, struct strv *warnings)
{
    const char *name;
    json_t *profile;
    json_object_foreach (app->plan->credentials.config.profiles, name, profile) {
        AUTO_STRV words = {0};
        aws_config_split(json_text_or_empty(profile, "credential_process"), &words);
        const char *program = strv_at(&words, 0), *script = strv_at(&words, 1);
        if ((program[0] != '/' && strchr(program, '/')) ||
            (script[0] != '/' && text_matches_one_of(script, WORDS("*.py", "*.sh", "*.js"))))
            strv_adopt(warnings, text_format("The credential_process of profile %s has a relative "
                                             "path, so a script could put its own program there. "
                                             "Make it absolute.",
                                             name));
    }
}

/* The CLI expands nothing here, and takes an empty entry for the current folder. */
static void check_plugin_path(const struct app *app, struct strv *warnings)
{
    const char *entry =
        json_text_at(app->plan->credentials.config.plugins, "cli_legacy_plugin_path");
    while (entry && entry[0] == '/')
        entry = text_after(entry, ":");
    if (entry)
        strv_add(warnings, "cli_legacy_plugin_path has an entry that does not start with /, so a "
                           "script could put its own plugin there. Make it absolute.");
}

static void check_missing(struct strv *warnings, const struct strv *paths, const char *setting)
{
    STRV_FOREACH (path, paths)
        if (!path_exists(path))
            strv_adopt(warnings,
                       text_format("%s names %s, which does not exist and is not granted.", setting,
                                   path));
}

/* The CLI passes over a missing file in silence, and goes on to another identity. */
static void check_named_files(const struct app *app, const struct sandbox_policy *cli,
                              struct strv *warnings)
{
    STRV_FOREACH (entry, &app->plan->cli_env) {
        enum cli_input kind = cli_input_of(entry);
        const char *path = text_after(entry, "=");
        if (kind == INPUT_CONFIG_FILE && !path_exists(path))
            strv_adopt(
                warnings,
                text_format(
                    "There is no such file as %s, so the CLI looks elsewhere for an identity.",
                    entry));
        else if (kind == INPUT_CACHE_FOLDER && app->sandbox.backend &&
                 !sandbox_policy_writer(cli, path))
            strv_adopt(warnings, text_format("The CLI is not granted %s. It has to be a folder "
                                             "that holds nothing but its tokens.",
                                             entry));
        else if (kind == INPUT_HISTORY_FILE && app->sandbox.backend && !app->settings.sealed &&
                 app->plan->credentials.keeps_history && !sandbox_policy_writer(cli, path))
            strv_adopt(warnings, text_format("No history is kept in %s, because its folder holds "
                                             "other files. Give it a folder of its own.",
                                             path));
    }
}

void grant_warnings_list(struct app *app, struct strv *warnings)
{
    AUTO_LAUNCH_CONTEXT cli = launch_context_for_cli(app->plan);
    AUTO_LAUNCH_CONTEXT resolver = launch_context_for_resolver(app->plan);
    check_named_files(app, app->settings.sealed ? &resolver.policy : &cli.policy, warnings);
    if (app->unconfined_because && !app->settings.sealed) {
        strv_adopt(warnings, text_format("Commands run unconfined, with all of your files and the "
                                         "network: %s. Use Linux 5.13 or later or install "
                                         "bubblewrap, and set AWS_MCP_SANDBOX=required.",
                                         app->unconfined_because));
        return;
    }
    /* The seal rules these out, or nothing runs. */
    if (!app->settings.sealed) {
        check_credentials(app, warnings);
        check_helpers(app, warnings);
        check_plugin_path(app, warnings);
        STRV_FOREACH (program, &cli.trusted)
            check_writable(app, warnings, program, "replace a program that gets the credentials");
        check_writable(app, warnings, app->self, "replace this server");
        check_writable(app, warnings, app->plan->plugin_folder, "run code inside the AWS CLI");
    }
    check_secret(app, warnings, app->settings.token_file, "the HTTP token");
    if (audit_target(app->audit)[0] == '/')
        check_writable(app, warnings, audit_target(app->audit), "rewrite the audit log");
    check_missing(warnings, &app->settings.read_paths, "AWS_MCP_READ_PATHS");
    check_missing(warnings, &app->settings.write_paths, "AWS_MCP_WRITE_PATHS");
}
