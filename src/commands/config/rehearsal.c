#include "commands/config/rehearsal.h"

#include <unistd.h>

#include "app/grant_warnings.h"
#include "base/env.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/lookup.h"
#include "net/openssl.h"

enum { PATIENCE_MS = 60000 };

struct cli_start {
    struct lookup *lookup;
    char *problem;
};

static void on_result(void *arg, const struct lookup_result *result)
{
    struct cli_start *start = arg;
    AUTO_FREE char *said = text_trimmed(result->errors);
    start->lookup = NULL;
    if (!result->succeeded)
        start->problem = text_format("the AWS CLI does not start: %s", said);
}

/* A seal also needs a CLI that loads the plugin, which only a run shows. */
static char *start_cli(struct app *server)
{
    if (!server->plan->install.program)
        return NULL;
    struct cli_start start = {0};
    start.lookup =
        lookup_start(server->cli, "config", WORDS("--version"), PATIENCE_MS, on_result, &start);
    while (!server->stop_signal && start.lookup)
        event_base_loop(server->base, EVLOOP_ONCE);
    lookup_cancel(&start.lookup);
    return start.problem;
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
    config_entry_arguments(entry, &arguments);
    strv_add(&arguments, "--audit-log=off");
    char *problem = check_audit_log(app->settings.audit_log);
    if (!problem)
        problem = settings_load(&server->settings,
                                &(struct settings_source){.env = &server->env,
                                                          .arguments = strv_items(&arguments),
                                                          .home = server->home,
                                                          .folder = server->start_folder},
                                &rest);
    return problem ? problem : app_open(server, false);
}

struct config_rehearsal config_rehearse(const struct app *app, const struct config_entry *entry)
{
    /* The caller decides what to say, since another rehearsal may follow. */
    log_set_level(LOG_ERROR);
    struct app server = {0};
    struct config_rehearsal rehearsal = {.problem = open_server(&server, app, entry),
                                         .code = EXIT_BAD_USAGE};
    if (!rehearsal.problem) {
        launch_plan_refresh(server.plan);
        rehearsal.code = EXIT_FAILURE;
        rehearsal.problem = app_check_sandbox(&server);
    }
    /* The gateway needs it, and `aws --version` does not wait for the gateway. */
    if (!rehearsal.problem && server.settings.sealed)
        rehearsal.problem = openssl_load();
    if (!rehearsal.problem) {
        grant_warnings_list(&server, &rehearsal.warnings);
        rehearsal.problem = start_cli(&server);
    }
    if (server.stop_signal) {
        free(rehearsal.problem);
        rehearsal.problem = text_copy("interrupted");
        rehearsal.code = EXIT_BY_SIGNAL + server.stop_signal;
    }
    app_free(&server);
    log_set_level(LOG_INFO);
    return rehearsal;
}

void config_rehearsal_free(struct config_rehearsal *rehearsal)
{
    free(rehearsal->problem);
    strv_free(&rehearsal->warnings);
}
