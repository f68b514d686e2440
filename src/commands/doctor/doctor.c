/* `aws-mcp doctor`: gathers the report. */
#include <stdio.h>

#include "app/grant_warnings.h"
#include "app/guards.h"
#include "aws/install.h"
#include "aws/seal.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/doctor/parts.h"
#include "journal/expiry.h"

enum { VERSION_MS = 30000 };

static json_t *examine_cli(struct app *app, json_t *problems)
{
    struct warm_cli *warm = actor_warm_cli(app->actor);
    warm_cli_prepare(warm);
    AUTO_JSON *result = app_run_cli(app, "doctor", WORDS("--version"), VERSION_MS);
    while (!app->stop_signal && warm_cli_is_loading(warm))
        event_base_loop(app->base, EVLOOP_ONCE);
    const char *output = json_text_or_empty(result, "output"),
               *errors = json_text_or_empty(result, "errors");
    AUTO_FREE char *version =
        json_object_get(result, "succeeded") ? text_trimmed(*output ? output : errors) : NULL;
    if (!app->basis->install.program)
        doctor_add_problem(problems, "failed", install_advice(app->settings.cli));
    else if (!version && !app->basis->seal_obstacle)
        doctor_add_problem(problems, "failed",
                           text_format("The CLI does not start: %s If it lacks a file, grant that "
                                       "with AWS_MCP_READ_PATHS.",
                                       errors));
    else if (version && text_starts(version, "aws-cli/1."))
        doctor_add_problem(
            problems, "warning",
            text_copy("This is version 1 of the AWS CLI. It works, but more of version 2 "
                      "can be kept warm; install it, or point AWS_MCP_CLI to it."));
    struct warm_choice choice = warm_cli_choice(warm);
    bool is_warm = choice.kind != WARM_KIND_NONE;
    return json_pack("{so so sb so so so}", "path", json_text(app->basis->install.program),
                     "version", json_text(version), "warm", is_warm, "cold_because",
                     json_text(is_warm ? NULL : choice.because), "warm_kind",
                     json_text(warm_kind_names[choice.kind]), "warm_kind_because",
                     json_text(is_warm ? choice.because : NULL));
}

static json_t *describe_jail(const struct sandbox_policy *policy)
{
    AUTO_STRV readable = sandbox_policy_list(policy, SANDBOX_READ);
    AUTO_STRV writable = sandbox_policy_list(policy, SANDBOX_WRITE);
    return json_pack("{so so sb}", "readable", json_texts(&readable), "writable",
                     json_texts(&writable), "network", policy->network);
}

static json_t *examine_sandbox(struct app *app, json_t *problems)
{
    AUTO_LAUNCH_CONTEXT tools = launch_context_for_tools(app->basis);
    AUTO_LAUNCH_CONTEXT cli = launch_context_for_cli(app->basis);
    AUTO_STRV warnings = {0};
    AUTO_STRV gaps = {0};
    grant_warnings_list(app, &warnings);
    STRV_FOREACH (warning, &warnings)
        doctor_add_problem(problems, app->unconfined_because ? "failed" : "warning",
                           text_copy(warning));
    if (app->sandbox.backend)
        app->sandbox.backend->list_gaps(&app->sandbox, &gaps);
    if (app->folders.read_only_project)
        doctor_add_problem(
            problems, "warning",
            text_format("Commands can only read %s, since nothing can protect its .git "
                        "here: %s. AWS_MCP_WORKSPACE=. lets them write all of it.",
                        app->folders.read_only_project, app->sandbox.why_unsupervised));
    else if (app->settings.workspace && app->sandbox.why_unsupervised)
        strv_add(&gaps,
                 "Commands can write all of the workspace, .git and the hidden entries too.");
    return json_pack(
        "{ss so so so ss sb so s{so so}}", "backend", cli_backend_name(app->cli), "landlock_abi",
        app->sandbox.abi ? json_integer(app->sandbox.abi) : json_null(), "limits",
        json_texts(&gaps), "workspace", json_text(app->folders.workspace), "tool_access",
        tool_access_names[app->settings.tool_access], "sealed", app->basis->options.is_sealed,
        "no_read_tool_because", json_text(app->why_no_reading), "jails", "tool",
        describe_jail(&tools.policy), "cli", describe_jail(&cli.policy));
}

static bool none_failed(const json_t *findings)
{
    AUTO_STRV statuses = json_strings(findings, "status");
    return !strv_has(&statuses, "failed");
}

int doctor_main(struct app *app, bool as_json)
{
    if (app->settings.log_level != LOG_DEBUG)
        log_set_level(LOG_ERROR);
    launch_basis_refresh(app->basis);
    json_t *problems = json_array();
    char *unready = launch_basis_make_folders(app->basis);
    if (unready)
        doctor_add_problem(problems, "failed", unready);
    char *unsealable = guards_check(app);
    unsealable = unsealable ? unsealable : text_copy(seal_obstacle(app->basis));
    bool is_sealed = app->settings.sealed && !unsealable;
    if (unsealable)
        doctor_add_problem(problems, "failed", unsealable);
    json_t *cli = examine_cli(app, problems);
    json_t *credentials =
        doctor_identity_examine(app, json_text_at(cli, "version") != NULL, problems);
    json_t *sandbox = examine_sandbox(app, problems);
    json_t *trials = doctor_trials_run(app);
    if (is_sealed && json_text_at(cli, "version"))
        doctor_seal_try(app, trials);
    if (gateway_process_failure(app->gateway))
        doctor_add_problem(
            problems, "failed",
            text_format("The gateway cannot start: %s.", gateway_process_failure(app->gateway)));
    if (app->journal.why_temporary)
        doctor_add_problem(problems, "warning", text_copy(app->journal.why_temporary));
    char *unusable = app->journal.journal ? expiry_by_age(app->journal.journal) : NULL;
    if (unusable)
        doctor_add_problem(problems, "failed", unusable);
    bool ok = none_failed(problems) && none_failed(trials);
    AUTO_JSON *report =
        json_pack("{sb ss so so so so so so so}", "ok", ok, "version", AWS_MCP_VERSION, "cli", cli,
                  "credentials", credentials, "sandbox", sandbox, "audit_log",
                  json_text(audit_target(app->audit)), "journal", json_text(app->journal.folder),
                  "trials", trials, "problems", problems);
    if (app->stop_signal)
        return EXIT_BY_SIGNAL + app->stop_signal;
    AUTO_FREE char *text = as_json ? mem_check(json_dumps(report, JSON_INDENT(2)))
                                   : doctor_text(report, app_wants_colour(app));
    return puts(text) >= 0 && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
