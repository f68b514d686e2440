#include "cli/actor.h"

#include <fcntl.h>

#include "aws/seal.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"

struct actor {
    struct launcher launcher;
    struct spawner *spawner;
    struct launch_basis *basis;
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

/* What a worker is started with, as things stand. */
struct setup {
    struct launch_context context;
    struct strv env;
    char *problem; /* why none can start, or NULL */
};

static struct setup setup_for(const struct actor *actor, const struct launch *launch)
{
    struct setup setup = {launch_context_for_cli(actor->basis)};
    setup.problem = plugin_install(actor->basis);
    launch_context_env(&setup.context, &launch->env, &setup.env);
    return setup;
}

static void setup_free(struct setup *setup)
{
    launch_context_free(&setup->context);
    strv_free(&setup->env);
    free(setup->problem);
}
#define AUTO_SETUP __attribute__((cleanup(setup_free))) struct setup

/* NULL if the launch is to be cold. */
static struct worker *start_warm(struct actor *actor, const struct setup *setup,
                                 const struct launch *launch, struct worker_listener listener,
                                 bool only_reads)
{
    struct warm_request request = {&setup->context, launch, &setup->env, listener, only_reads};
    return setup->problem ? NULL : warm_cli_start_worker(actor->warm, &request);
}

/* In the wider actor's warm CLI, whose worker then narrows its jail. NULL as for start_warm(). */
static struct worker *start_borrowed(struct actor *reader, const struct launch *launch,
                                     struct worker_listener listener)
{
    AUTO_SETUP setup = setup_for(reader->wider, launch);
    return start_warm(reader->wider, &setup, launch, listener, true);
}

static struct worker *start_cold(struct actor *actor, const struct setup *setup,
                                 const struct launch *launch, struct worker_listener listener,
                                 char **problem)
{
    *problem = text_copy(setup->problem);
    if (*problem)
        return NULL;
    struct plugin_start start = {actor->spawner,
                                 actor->basis,
                                 &setup->context,
                                 &setup->env,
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
    if (seal_obstacle(actor->basis) && !launch->is_query) {
        *problem = text_format("not run: %s", actor->basis->seal_obstacle);
        return NULL;
    }
    actor->has_run |= !launch->is_query;
    if (actor->has_run && actor->reader && !actor->reader->has_run)
        warm_cli_let_go(actor->reader->warm);
    bool may_be_warm = !launch->must_be_cold, borrows = may_be_warm && borrows_warm_cli(actor);
    struct worker *worker = borrows ? start_borrowed(actor, launch, listener) : NULL;
    if (worker)
        return worker;
    AUTO_SETUP setup = setup_for(actor, launch);
    if (may_be_warm && !borrows)
        worker = start_warm(actor, &setup, launch, listener, false);
    return worker ? worker : start_cold(actor, &setup, launch, listener, problem);
}

struct actor *actor_new(const struct warm_options *options, struct actor *wider)
{
    const struct launch_options *rules = &options->basis->options;
    struct actor *actor = mem_alloc(sizeof *actor);
    struct warm_options warm = *options;
    warm.refusals = wider ? fcntl(wider->launcher.refusals, F_DUPFD_CLOEXEC, 0) : os_open_log();
    *actor = (struct actor){{start_worker, rules->is_sealed, rules->only_reads, warm.refusals},
                            options->spawner,
                            options->basis,
                            warm_cli_new(&warm),
                            wider};
    if (wider)
        wider->reader = actor;
    return actor;
}

struct launch_basis *actor_basis(const struct actor *actor)
{
    return actor->basis;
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
    launch_basis_free(actor->basis);
    free(actor);
}
