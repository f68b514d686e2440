#include "commands/doctor/parts.h"

#include <string.h>

#include "aws/identity.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "run/hints.h"

/* A sealed command may have to wait for the gateway's table and for the resolver first. */
enum { STS_MS = 5000, SEALED_STS_MS = 30000, MAX_ERROR = 500 };

struct question {
    struct app *app;
    struct identity identity;
    json_t *problems;
    json_t *caller; /* STS's answer, or NULL */
};

void doctor_add_problem(json_t *problems, const char *status, char *text)
{
    json_array_append_new(problems,
                          json_pack("{ss so}", "status", status, "text", json_text(text)));
    free(text);
}

static void judge_caller(const struct question *question)
{
    const char *arn = json_text_or_empty(question->caller, "Arn");
    if (text_ends(arn, ":root"))
        doctor_add_problem(
            question->problems, "warning",
            text_copy("These are the credentials of the account's root user, which no "
                      "IAM policy limits. Give the assistant a role of its own."));
    else if (strstr(arn, ":user/") && question->identity.is_long_lived)
        doctor_add_problem(
            question->problems, "warning",
            text_copy("These are an IAM user's long-lived keys, which work until "
                      "someone revokes them. A role would do, and its keys expire: use "
                      "`aws configure sso`, or a profile with a role_arn."));
}

static void judge_failure(const struct question *question, const json_t *result)
{
    const json_t *findings = json_object_get(result, "findings");
    bool timed_out = json_object_get(result, "timed_out");
    AUTO_FREE char *said = utf8_abridge(json_text_or_empty(result, "errors"), MAX_ERROR);
    bool is_unconfigured =
        !question->identity.source &&
        (timed_out || hints_have_finding(findings, WORDS("NoCredentialsError", "NoRegionError")));
    if (is_unconfigured) {
        doctor_add_problem(
            question->problems, "warning",
            text_copy("No credentials are configured. Run `aws login`, `aws configure "
                      "sso` or `aws configure`."));
    } else if (timed_out || hints_have_finding(findings, hints_unreachable_codes)) {
        doctor_add_problem(
            question->problems, "warning",
            text_format("AWS cannot be reached, so the credentials are not proven (%s). "
                        "Check the network, any proxy, and whether a credential helper is slow.",
                        said));
    } else {
        const struct app *app = question->app;
        AUTO_BUF cure = {0};
        hints_add(&cure,
                  &(struct hint_context){&app->basis->credentials, findings,
                                         app->sandbox.backend != NULL, .is_for_person = true});
        doctor_add_problem(question->problems, "failed",
                           text_format("The credentials do not work: %s%s%s", said,
                                       cure.len ? " Hint: " : "", buf_text(&cure)));
    }
}

static void ask_sts(struct question *question)
{
    struct app *app = question->app;
    AUTO_JSON *result =
        app_run_cli(app, "doctor", WORDS("sts", "get-caller-identity", "--output", "json"),
                    app->settings.sealed ? SEALED_STS_MS : STS_MS);
    /* A plugin of the user's may print before it. */
    const char *json = json_object_get(result, "succeeded")
                           ? strchr(json_text_or_empty(result, "output"), '{')
                           : NULL;
    question->caller = json ? json_loads(json, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (question->caller)
        judge_caller(question);
    else
        judge_failure(question, result);
}

json_t *doctor_identity_examine(struct app *app, bool cli_works, json_t *problems)
{
    const struct credentials *credentials = &app->basis->credentials;
    struct question question = {
        .app = app, .identity = identity_of(credentials, NULL), .problems = problems};
    const struct identity *identity = &question.identity;
    if (credentials->config.problem)
        doctor_add_problem(
            problems, "failed",
            text_format("The CLI will refuse its configuration: %s.", credentials->config.problem));
    else if (!text_equal(identity->profile, "default") &&
             !json_object_get(credentials->config.profiles, identity->profile))
        doctor_add_problem(
            problems, "failed",
            text_format("There is no profile %s. Correct AWS_PROFILE.", identity->profile));
    else if (cli_works)
        ask_sts(&question);
    AUTO_JSON *caller = question.caller;
    return json_pack("{so so ss ss ss so so}", "profile", json_text(identity->profile), "region",
                     json_text(credentials_region(credentials)), "source",
                     identity->source ? identity->source : "none", "detail",
                     identity->source ? identity->detail : "none configured", "mode",
                     credentials_mode_names[credentials->mode], "account",
                     json_text(json_text_at(caller, "Account")), "identity",
                     json_text(json_text_at(caller, "Arn")));
}
