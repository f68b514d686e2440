#include "app/guards.h"

#include "aws/seal.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static char *check_machine(const struct app *app)
{
    if (app->unconfined_because)
        return text_format("AWS_MCP_SEALED needs a sandbox, but nothing confines commands (%s). "
                           "Run `aws-mcp doctor`.",
                           app->unconfined_because);
    if (sandbox_policy_can_influence(&app->plan->shared_policy, app->folders.cache))
        return text_format("AWS_MCP_SEALED needs a folder that commands cannot write, but they can "
                           "write %s. Set XDG_CACHE_HOME to another.",
                           app->folders.cache);
    return NULL;
}

/* Keys in variables, or from the machine, count as the current profile even if no file has it. */
static bool matches_a_profile(const struct credentials *credentials, const char *pattern)
{
    const char *name;
    json_t *profile;
    json_object_foreach (credentials->config.profiles, name, profile)
        if (text_matches_one_of(name, WORDS(pattern)))
            return true;
    return text_matches_one_of(credentials_profile(credentials), WORDS(pattern));
}

/* So that a typo never means no protection. */
static char *check_patterns(const struct app *app)
{
    const struct settings *settings = &app->settings;
    const struct {
        const char *name;
        const struct strv *patterns;
    } lists[] = {{"PROFILES", &settings->profiles},
                 {"READ_ONLY", &settings->rules.read_only},
                 {"CONFIRM", &settings->rules.confirm}};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        STRV_FOREACH (pattern, lists[i].patterns)
            if (!matches_a_profile(&app->plan->credentials, pattern))
                return text_format("AWS_MCP_%s has \"%s\", which matches no profile. "
                                   "`aws configure list-profiles` shows them.",
                                   lists[i].name, pattern);
    return NULL;
}

char *guards_check(struct app *app)
{
    if (!app->settings.sealed)
        return NULL;
    if (app->settings.tool_access != TOOL_ACCESS_OFFLINE)
        return text_format("AWS_MCP_SEALED gives commands no network and no keys, so "
                           "AWS_MCP_TOOL_ACCESS must be offline, not %s.",
                           tool_access_names[app->settings.tool_access]);
    char *problem = check_machine(app);
    if (!problem)
        problem = text_copy(seal_obstacle(app->plan));
    return problem ? problem : check_patterns(app);
}

char *guards_why_no_reading(const struct app *app, struct launch_plan *plan)
{
    char *problem = check_machine(app);
    if (problem)
        return problem;
    if (app->sandbox.why_unsupervised)
        return text_format("commands could change the modes of your files, because %s",
                           app->sandbox.why_unsupervised);
    return app->folders.reading ? seal_check_grants(plan)
                                : text_copy("there is no folder for its TMPDIR");
}
