#include "app/grant_warnings.h"

#include <string.h>

#include "aws/cli_inputs.h"
#include "aws/seal.h"
#include "base/env.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static void check_own_files(const struct app *app, struct strv *warnings)
{
    const struct sandbox_policy *policy = &app->basis->shared_policy;
    const char *token = app->settings.token_file, *log = audit_target(app->audit);
    const char *grant = token && path_exists(token) ? sandbox_policy_reader(policy, token) : NULL;
    if (grant)
        strv_adopt(warnings, text_format("Every program may read %s, and with it the HTTP token "
                                         "(%s). Move that elsewhere, or narrow the grant.",
                                         grant, token));
    if (log[0] == '/' && sandbox_policy_can_influence(policy, log))
        strv_adopt(warnings, text_format("Commands can rewrite the audit log (%s). Move it, or "
                                         "narrow AWS_MCP_WORKSPACE and AWS_MCP_WRITE_PATHS.",
                                         log));
}

/* What would keep a sealed server from running gives an unsealed one's keys to every program. */
static void check_keys(const struct app *app, struct strv *warnings)
{
    AUTO_FREE char *gap = seal_check_grants(actor_basis(app->reader));
    if (gap)
        strv_adopt(warnings, text_format("Every program can get the AWS credentials: %s", gap));
    if (app->settings.tool_access != TOOL_ACCESS_CREDENTIALS &&
        env_get(&app->basis->tool_env, "AWS_SECRET_ACCESS_KEY"))
        strv_add(warnings, "AWS_MCP_PASS_ENV gives the AWS keys to every program.");
}

/* A helper with a relative path is looked up in the command's folder, which a script chooses and
 * fills. */
static void check_helpers(const struct app *app, struct strv *warnings)
{
    const char *name;
    json_t *profile;
    json_object_foreach (app->basis->credentials.config.profiles, name, profile) {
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
        json_text_at(app->basis->credentials.config.plugins, "cli_legacy_plugin_path");
    while (entry && entry[0] == '/')
        entry = text_after(entry, ":");
    if (entry)
        strv_add(warnings, "cli_legacy_plugin_path has an entry that does not start with /, so a "
                           "script could put its own plugin there. Make it absolute.");
}

/* A missing path gets no warning if it is in `unprotected`, since commands can then make it. */
static void check_missing(struct strv *warnings, const struct strv *paths,
                          const struct strv *unprotected, const char *setting)
{
    STRV_FOREACH (path, paths) {
        AUTO_FREE char *real = path_resolve(path, NULL);
        if (!path_exists(path) && !(real && strv_has(unprotected, real)))
            strv_adopt(warnings,
                       text_format("%s names %s, which does not exist and is not granted.", setting,
                                   path));
    }
}

/* The CLI passes over a missing file in silence, and goes on to another identity. */
static void check_named_files(const struct app *app, const struct sandbox_policy *cli,
                              struct strv *warnings)
{
    STRV_FOREACH (entry, &app->basis->cli_env) {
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
                 app->basis->credentials.keeps_history && !sandbox_policy_writer(cli, path))
            strv_adopt(warnings, text_format("No history is kept in %s, because its folder holds "
                                             "other files. Give it a folder of its own.",
                                             path));
    }
}

void grant_warnings_list(struct app *app, struct strv *warnings)
{
    AUTO_LAUNCH_CONTEXT with_keys = app->settings.sealed ? launch_context_for_resolver(app->basis)
                                                         : launch_context_for_cli(app->basis);
    check_named_files(app, &with_keys.policy, warnings);
    if (app->unconfined_because && !app->settings.sealed) {
        strv_adopt(warnings, text_format("Commands run unconfined, with all of your files and the "
                                         "network: %s. Use Linux 5.13 or later or install "
                                         "bubblewrap, and set AWS_MCP_SANDBOX=required.",
                                         app->unconfined_because));
        return;
    }
    /* The seal rules these out, or nothing runs. */
    if (!app->settings.sealed) {
        check_keys(app, warnings);
        check_helpers(app, warnings);
        check_plugin_path(app, warnings);
    }
    check_own_files(app, warnings);
    check_missing(warnings, &app->settings.read_paths, &(struct strv){0}, "AWS_MCP_READ_PATHS");
    check_missing(warnings, &app->settings.write_paths, &app->basis->shared_policy.unprotected,
                  "AWS_MCP_WRITE_PATHS");
}
