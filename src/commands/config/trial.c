#include "commands/config/trial.h"

#include <unistd.h>

#include "base/env.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "net/openssl.h"

enum { PATIENCE_MS = 60000 };

/* Only a run shows whether the CLI loads the plugin. */
static char *start_cli(struct app *server)
{
    launch_basis_refresh(server->basis);
    if (!server->basis->install.program)
        return NULL;
    AUTO_JSON *result = app_run_cli(server, "config", WORDS("--version"), PATIENCE_MS);
    return json_object_get(result, "succeeded") ? NULL
                                                : text_format("the AWS CLI does not start: %s",
                                                              json_text_or_empty(result, "errors"));
}

/* Opening the log would create it, so this looks at the nearest part of its path that exists. */
static char *check_audit_log(const char *log)
{
    if (!log || log[0] != '/')
        return NULL;
    AUTO_FREE char *existing = text_copy(log);
    while (!path_exists(existing) && !text_equal(existing, "/")) {
        char *parent = path_parent(existing);
        free(existing);
        existing = parent;
    }
    if (path_is_folder(existing) != text_equal(existing, log) && access(existing, W_OK) == 0)
        return NULL;
    return text_format("AWS_MCP_AUDIT_LOG is %s, which cannot be written.", log);
}

static char *open_server(struct app *server, const struct app *app,
                         const struct config_entry *entry)
{
    server->home = text_copy(app->home);
    server->start_folder = text_copy(app->start_folder);
    strv_add_all(&server->env, strv_items(&app->env));
    env_unset_matching(&server->env, WORDS("AWS_MCP_*"));
    AUTO_STRV arguments = {0};
    AUTO_STRV rest = {0};
    /* The client chooses the folder, so the current one must not decide on the seal. /tmp adds no
     * grant, and a later --workspace wins. */
    strv_add(&arguments, "--workspace=/tmp");
    strv_add_all(&arguments, strv_items(&entry->flags));
    strv_add(&arguments, "--audit-log=off");
    char *problem = check_audit_log(app->settings.audit_log);
    if (!problem)
        problem = settings_load(&server->settings,
                                &(struct settings_source){.env = &server->env,
                                                          .arguments = strv_items(&arguments),
                                                          .home = server->home,
                                                          .folder = server->start_folder},
                                &rest);
    return problem ? problem : app_open(server, APP_SERVES);
}

int config_try(const struct app *app, const struct config_entry *entry)
{
    struct app server = {0};
    char *problem = open_server(&server, app, entry);
    int code = problem ? EXIT_BAD_USAGE : EXIT_FAILURE;
    problem = problem ? problem : app_check(&server, false);
    /* The gateway needs it, and `aws --version` does not wait for the gateway. */
    if (!problem && server.settings.sealed)
        problem = openssl_load();
    problem = problem ? problem : start_cli(&server);
    code = problem ? app_fail(problem, code) : EXIT_SUCCESS;
    code = server.stop_signal ? EXIT_BY_SIGNAL + server.stop_signal : code;
    app_free(&server);
    return code;
}
