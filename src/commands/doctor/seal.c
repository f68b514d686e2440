#include "commands/doctor/parts.h"

#include "base/text.h"
#include "run/hints.h"

enum { PATIENCE_MS = 60000 };

static void add_trial(json_t *trials, const char *name, const char *status, const char *detail)
{
    json_array_append_new(trials, json_pack("{ss ss ss ss}", "jail", "cli", "name", name, "status",
                                            status, "detail", detail));
}

void doctor_seal_try(struct app *app, json_t *trials)
{
    const char *name = "gets only a stand-in for the key";
    /* The output is never shown, since a broken seal would put a key in it. */
    AUTO_JSON *keys = app_run_cli(
        app, "doctor", WORDS("configure", "export-credentials", "--format", "env"), PATIENCE_MS);
    bool has_stand_in =
        text_after(json_text_or_empty(keys, "output"), "AWS_SECRET_ACCESS_KEY=" STAND_IN_PREFIX);
    if (json_object_get(keys, "succeeded"))
        add_trial(trials, name, has_stand_in ? "ok" : "failed", "");
    else
        add_trial(trials, name, "skipped", "there are no credentials, or this CLI exports none");

    /* No one can own this name, so nothing is reached even if the request is let through. */
    AUTO_JSON *request = app_run_cli(app, "doctor",
                                     WORDS("s3api", "list-buckets", "--no-sign-request", "--region",
                                           "us-east-1", "--endpoint-url", "https://seal.invalid"),
                                     PATIENCE_MS);
    bool was_refused =
        hints_have_finding(json_object_get(request, "findings"), WORDS("ServerRefusalError"));
    add_trial(trials, "is refused a host that is not AWS's", was_refused ? "ok" : "failed", "");
}
