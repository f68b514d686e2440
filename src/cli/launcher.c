#include "cli/launcher.h"

#include "aws/seal.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "cli/bare_worker.h"

/* Each try costs a start of the CLI, yet the cause may be a passing one. */
enum { TRY_PLUGIN_AGAIN_MS = 60000 };

static void forget_if_replaced(struct cli_launcher *launcher)
{
    const char *version = buf_text(&launcher->plan->install.version);
    if (text_equal(version, launcher->version))
        return;
    free(launcher->version);
    free(launcher->state.error);
    launcher->version = text_copy(version);
    launcher->state = (struct plugin_state){0};
    launcher->declined_until = 0;
}

static void remember_declining(struct cli_launcher *launcher, const struct strv *env)
{
    if (!launcher->declined_until)
        log_write(LOG_WARNING, "commands run without the plugin's checks: %s",
                  launcher->state.error);
    launcher->declined_until = clock_ms() + TRY_PLUGIN_AGAIN_MS;
    strv_free(&launcher->declined_env);
    strv_add_all(&launcher->declined_env, strv_items(env));
}

/* One command's odd variables must not cost the others their plugin. */
static bool has_just_declined(const struct cli_launcher *launcher, const struct strv *env)
{
    if (launcher->state.has_loaded || clock_ms() >= launcher->declined_until)
        return false;
    STRV_FOREACH (entry, env)
        if (!strv_has(&launcher->declined_env, entry))
            return false;
    return env->count == launcher->declined_env.count;
}

/* Why this launch has to be bare, or NULL. */
static const char *reason_to_go_bare(struct cli_launcher *launcher, const struct launch *launch)
{
    if (launch->is_query)
        return NULL;
    if (launch->first_choice == WORKER_BARE)
        remember_declining(launcher, &launch->env);
    else if (!has_just_declined(launcher, &launch->env))
        return plugin_obstacle(launcher->plan, launcher->spawner);
    return launcher->state.error ? launcher->state.error : "the CLI did not load the plugin";
}

static struct worker *start_with_plugin(struct cli_launcher *launcher,
                                        const struct launch_context *context,
                                        const struct launch *launch,
                                        struct worker_listener listener)
{
    AUTO_STRV env = {0};
    launch_context_env(context, &launch->env, &env);
    if (launch->first_choice == WORKER_WARM && launcher->warm) {
        struct worker *warm =
            warm_cli_start_worker(launcher->warm, context, launch, &env, listener);
        if (warm)
            return warm;
    }
    struct plugin_start start = {
        .spawner = launcher->spawner,
        .plan = launcher->plan,
        .context = context,
        .env = &env,
        .word = PLUGIN_RUN,
        .in_background = launch->in_background,
    };
    return cold_worker_start(&start, launch, &launcher->state, listener);
}

struct worker *cli_launcher_start(struct launcher *self, const struct launch *launch,
                                  struct worker_listener listener, char **problem)
{
    struct cli_launcher *launcher = (struct cli_launcher *)self;
    if (seal_obstacle(launcher->plan) && !launch->is_query) {
        *problem = text_format("not run: %s", launcher->plan->seal_obstacle);
        return NULL;
    }
    AUTO_LAUNCH_CONTEXT context = launch_context_for_cli(launcher->plan);
    if (!context.program) {
        *problem = install_advice(launcher->plan->options.cli);
        return NULL;
    }
    forget_if_replaced(launcher);
    const char *bare_because = reason_to_go_bare(launcher, launch);
    if (bare_because && launcher->plan->options.is_sealed) {
        *problem =
            text_format("not run: AWS_MCP_SEALED needs the server's plugin, but %s", bare_because);
        return NULL;
    }
    if (bare_because)
        return bare_worker_start(launcher->spawner, &context, launch, bare_because, listener);
    *problem = plugin_install(launcher->plan);
    if (*problem)
        return NULL;
    struct worker *worker = start_with_plugin(launcher, &context, launch, listener);
    if (!worker)
        *problem = text_errno("cannot start the AWS CLI");
    return worker;
}

void cli_launcher_warm_up(struct cli_launcher *launcher)
{
    if (launcher->warm)
        warm_cli_prepare(launcher->warm);
}

const char *cli_launcher_why_bare(const struct cli_launcher *launcher)
{
    bool has_declined = !launcher->state.has_loaded && launcher->declined_until;
    return has_declined ? launcher->state.error
                        : plugin_obstacle(launcher->plan, launcher->spawner);
}

void cli_launcher_free(struct cli_launcher *launcher)
{
    warm_cli_free(launcher->warm);
    free(launcher->version);
    free(launcher->state.error);
    strv_free(&launcher->declined_env);
}
