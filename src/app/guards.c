#include "app/guards.h"

#include "aws/seal.h"
#include "base/mem.h"
#include "base/text.h"

char *guards_machine_obstacle(const struct app *app, const struct launch_basis *basis)
{
    if (app->unconfined_because)
        return text_format(
            "the seal needs a sandbox, but nothing confines commands (%s). On Linux, use 5.13 or "
            "later, or install bubblewrap; `aws-mcp doctor` says more.",
            app->unconfined_because);
    if (sandbox_policy_can_influence(&basis->shared_policy, app->folders.cache))
        return text_format("the seal needs a folder that commands cannot write, but they can "
                           "write %s. Set XDG_CACHE_HOME to another.",
                           app->folders.cache);
    const char *why_weak = sandbox_why_weak(&app->sandbox);
    return basis->options.only_reads && why_weak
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
            if (!(i && rules_is_account(pattern)) &&
                !matches_a_profile(&app->basis->credentials, pattern))
                return text_format("AWS_MCP_%s has \"%s\", which matches no profile. "
                                   "`aws configure list-profiles` shows them.",
                                   lists[i].name, pattern);
    return NULL;
}

struct operations_check {
    bool is_done;
    char *problem;
    const struct rules *rules;
};

static char *complain_of(const struct rules *rules, const char *pattern)
{
    return text_format(
        "AWS_MCP_%s has \"%s\", which matches no operation. Write SERVICE:OPERATION as "
        "`aws-mcp log` names them, such as s3:DeleteObject or logs:*.",
        strv_has(&rules->deny, pattern) ? "DENY" : "ALLOW", pattern);
}

static void on_unmatched(void *arg, json_t *answer, const char *problem)
{
    struct operations_check *check = arg;
    const char *first = json_string_value(json_array_get(json_object_get(answer, "patterns"), 0));
    check->is_done = true;
    if (problem)
        check->problem =
            text_format("AWS_MCP_ALLOW and AWS_MCP_DENY cannot be checked: %s", problem);
    else if (first)
        check->problem = complain_of(check->rules, first);
}

/* The user may mend what stops commands while the server runs. A mistyped pattern would then go
 * unnoticed, and deny nothing. */
static void stay_stopped(struct app *app)
{
    struct launch_basis *both[] = {app->basis, actor_basis(app->reader)};
    for (size_t i = 0; i < COUNT_OF(both); i++)
        both[i]->needs_restart = "AWS_MCP_ALLOW and AWS_MCP_DENY could not be checked when the "
                                 "server started. The user has to restart it.";
}

/* Only the installed CLI knows the operations, so this takes the time of one run. */
static char *check_operations(struct app *app)
{
    struct operations_check check = {.rules = &app->settings.rules};
    AUTO_STRV words = strv_of(WORDS("unmatched"));
    strv_add_all(&words, strv_items(&check.rules->allow));
    strv_add_all(&words, strv_items(&check.rules->deny));
    for (size_t i = 1; i < words.count; i++)
        if (!text_matches_one_of(words.items[i], WORDS("[!:-]*:?*")))
            return complain_of(check.rules, words.items[i]);
    if (words.count == 1)
        return NULL;
    if (seal_obstacle(app->basis)) {
        stay_stopped(app);
        return NULL;
    }
    struct catalog_question *question =
        catalog_ask(app->run.catalog, strv_items(&words), on_unmatched, &check);
    while (!check.is_done && !app->stop_signal)
        event_base_loop(app->base, EVLOOP_ONCE);
    if (!check.is_done)
        catalog_cancel(&question);
    return check.is_done ? check.problem : text_copy("a signal came during the start.");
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
    launch_basis_refresh(app->basis);
    char *problem = check_patterns(app);
    return problem ? problem : check_operations(app);
}
