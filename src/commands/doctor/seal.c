#include "commands/doctor/seal.h"

#include "base/mem.h"
#include "base/text.h"
#include "cli/lookup.h"
#include "gateway/vault.h"
#include "run/hints.h"

enum { PATIENCE_MS = 60000 };

struct attempt {
    struct lookup *lookup;
    bool succeeded, has_stand_in, was_refused;
};

/* The output is not kept, since a broken seal would put a key in it. */
static void on_result(void *arg, const struct lookup_result *result)
{
    *(struct attempt *)arg = (struct attempt){
        .succeeded = result->succeeded,
        .has_stand_in = text_after(result->output, "AWS_SECRET_ACCESS_KEY=" STAND_IN_PREFIX),
        .was_refused = hints_have_finding(result->findings, WORDS("ServerRefusalError")),
    };
}

static struct attempt attempt(struct app *app, struct cli *sealed, const char *const *words)
{
    struct attempt attempt = {0};
    attempt.lookup = lookup_start(sealed, "doctor", words, PATIENCE_MS, on_result, &attempt);
    while (!app->stop_signal && attempt.lookup)
        event_base_loop(app->base, EVLOOP_ONCE);
    lookup_cancel(&attempt.lookup);
    return attempt;
}

static void add_trial(json_t *trials, const char *name, const char *status, const char *detail)
{
    json_array_append_new(trials, json_pack("{ss ss ss ss}", "jail", "cli", "name", name, "status",
                                            status, "detail", detail));
}

void doctor_seal_try(struct app *app, struct cli *sealed, json_t *trials)
{
    const char *name = "gets only a stand-in for the key";
    struct attempt keys =
        attempt(app, sealed, WORDS("configure", "export-credentials", "--format", "env"));
    if (keys.succeeded)
        add_trial(trials, name, keys.has_stand_in ? "ok" : "failed", "");
    else
        add_trial(trials, name, "skipped", "there are no credentials, or this CLI exports none");

    /* No one can own this name, so nothing is reached even if the request is let through. */
    struct attempt request = attempt(app, sealed,
                                     WORDS("s3api", "list-buckets", "--no-sign-request", "--region",
                                           "us-east-1", "--endpoint-url", "https://seal.invalid"));
    add_trial(trials, "is refused a host that is not AWS's", request.was_refused ? "ok" : "failed",
              "");
}
