#include "cli/actor.h"

#include <fcntl.h>

#include "aws/seal.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"

struct actor {
    struct launcher launcher;
    struct spawner *spawner;
    struct launch_plan *plan;
    struct warm_cli *warm;
    struct actor *wider;
};

static struct worker *start_worker(struct launcher *launcher, const struct launch *launch,
                                   struct worker_listener listener, char **problem)
{
    struct actor *actor = (struct actor *)launcher;
    struct launch_plan *plan = actor->plan;
    if (seal_obstacle(plan) && !launch->is_query) {
        *problem = text_format("not run: %s", plan->seal_obstacle);
        return NULL;
    }
    struct actor *lender =
        actor->wider && warm_cli_can_narrow(actor->wider->warm) && !launch->must_be_cold
            ? actor->wider
            : actor;
    AUTO_LAUNCH_CONTEXT context = launch_context_for_cli(lender->plan);
    *problem = context.program ? plugin_install(plan) : install_advice(plan->options.cli);
    if (*problem)
        return NULL;
    AUTO_STRV env = {0};
    launch_context_env(&context, &launch->env, &env);
    struct warm_request request = {&context, launch, &env, listener, .only_reads = lender != actor};
    struct worker *worker =
        launch->must_be_cold ? NULL : warm_cli_start_worker(lender->warm, &request);
    if (worker)
        return worker;
    AUTO_LAUNCH_CONTEXT own = launch_context_for_cli(plan);
    struct plugin_start cold = {actor->spawner,
                                plan,
                                &own,
                                &env,
                                PLUGIN_RUN,
                                .in_background = launch->in_background,
                                .refusals = &launcher->refusals};
    if (!own.program)
        *problem = install_advice(plan->options.cli);
    else if (!(worker = cold_worker_start(&cold, launch, listener)))
        *problem = text_errno("cannot start the AWS CLI");
    return worker;
}

struct actor *actor_new(const struct warm_options *options, struct actor *wider)
{
    const struct launch_options *rules = &options->plan->options;
    struct actor *actor = mem_alloc(sizeof *actor);
    struct warm_options warm = *options;
    warm.refusals = wider ? fcntl(wider->launcher.refusals, F_DUPFD_CLOEXEC, 0) : os_open_log();
    *actor = (struct actor){{start_worker, rules->is_sealed, rules->only_reads, warm.refusals},
                            options->spawner,
                            options->plan,
                            warm_cli_new(&warm),
                            wider};
    return actor;
}

struct launch_plan *actor_plan(const struct actor *actor)
{
    return actor->plan;
}

struct warm_cli *actor_warm_cli(const struct actor *actor)
{
    return actor->warm;
}

struct launcher *actor_launcher(struct actor *actor)
{
    return &actor->launcher;
}

void actor_free(struct actor *actor)
{
    warm_cli_free(actor->warm);
    fd_close(&actor->launcher.refusals);
    launch_plan_free(actor->plan);
    free(actor);
}
