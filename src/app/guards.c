#include "app/guards.h"

#include "base/mem.h"
#include "base/text.h"

char *guards_machine_obstacle(const struct app *app, const struct launch_plan *plan)
{
    if (app->unconfined_because)
        return text_format(
            "the seal needs a sandbox, but nothing confines commands (%s). On Linux, use 5.13 or "
            "later, or install bubblewrap; `aws-mcp doctor` says more.",
            app->unconfined_because);
    if (sandbox_policy_can_influence(&plan->shared_policy, app->folders.cache))
        return text_format("the seal needs a folder that commands cannot write, but they can "
                           "write %s. Set XDG_CACHE_HOME to another.",
                           app->folders.cache);
    const char *why_weak = sandbox_why_weak(&app->sandbox);
    return plan->options.only_reads && why_weak
               ? text_format("commands could change the modes of your files, because %s.", why_weak)
               : NULL;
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
        return app->unconfined_because && app->settings.sandbox == SANDBOX_REQUIRED
                   ? text_format("AWS_MCP_SANDBOX is required, but nothing can confine commands "
                                 "(%s). Run `aws-mcp doctor`.",
                                 app->unconfined_because)
                   : NULL;
    if (app->settings.tool_access != TOOL_ACCESS_OFFLINE)
        return text_format("AWS_MCP_SEALED gives commands no network and no keys, so "
                           "AWS_MCP_TOOL_ACCESS must be offline, not %s.",
                           tool_access_names[app->settings.tool_access]);
    launch_plan_refresh(app->plan);
    return check_patterns(app);
}
