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
    struct actor *wider, *reader; /* each of the two actors has the other */
    bool has_run;
};

static bool borrows_warm_cli(const struct actor *actor)
{
    return actor->wider && warm_cli_can_narrow(actor->wider->warm);
}

void actor_prepare_reader(struct actor *reader)
{
    if (!borrows_warm_cli(reader) && !reader->has_run && !reader->wider->has_run)
        warm_cli_prepare(reader->warm);
}

/* NULL if the launch is to be cold. */
static struct worker *start_warm(struct actor *actor, const struct launch *launch,
                                 struct worker_listener listener)
{
    struct actor *lender = borrows_warm_cli(actor) ? actor->wider : actor;
    AUTO_LAUNCH_CONTEXT context = launch_context_for_cli(lender->plan);
    AUTO_FREE char *problem = plugin_install(lender->plan);
    if (!context.program || problem)
        return NULL;
    AUTO_STRV env = {0};
    launch_context_env(&context, &launch->env, &env);
    struct warm_request request = {&context, launch, &env, listener, .only_reads = lender != actor};
    return warm_cli_start_worker(lender->warm, &request);
}

static struct worker *start_cold(struct actor *actor, const struct launch *launch,
                                 struct worker_listener listener, char **problem)
{
    struct launch_plan *plan = actor->plan;
    AUTO_LAUNCH_CONTEXT context = launch_context_for_cli(plan);
    *problem = context.program ? plugin_install(plan) : install_advice(plan->options.cli);
    if (*problem)
        return NULL;
    AUTO_STRV env = {0};
    launch_context_env(&context, &launch->env, &env);
    struct plugin_start start = {actor->spawner,
                                 plan,
                                 &context,
                                 &env,
                                 PLUGIN_RUN,
                                 .in_background = launch->in_background,
                                 .refusals = &actor->launcher.refusals};
    struct worker *worker = cold_worker_start(&start, launch, listener);
    *problem = worker ? NULL : text_errno("cannot start the AWS CLI");
    return worker;
}

static struct worker *start_worker(struct launcher *launcher, const struct launch *launch,
                                   struct worker_listener listener, char **problem)
{
    struct actor *actor = (struct actor *)launcher;
    if (seal_obstacle(actor->plan) && !launch->is_query) {
        *problem = text_format("not run: %s", actor->plan->seal_obstacle);
        return NULL;
    }
    actor->has_run |= !launch->is_query;
    if (actor->has_run && actor->reader && !actor->reader->has_run)
        warm_cli_let_go(actor->reader->warm);
    struct worker *worker = launch->must_be_cold ? NULL : start_warm(actor, launch, listener);
    return worker ? worker : start_cold(actor, launch, listener, problem);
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
    if (wider)
        wider->reader = actor;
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
