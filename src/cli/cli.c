#include "cli/cli.h"

#include <sys/stat.h>

#include "base/mem.h"
#include "base/text.h"

enum {
    GRACE_MS = 1500,          /* to print what it has */
    CLEANUP_GRACE_MS = 10000, /* to remove partial files, and abort multipart uploads */
    QUEUE_PATIENCE_MS = 1000,
};

static bool shares_gateway(const struct cli *cli)
{
    return cli->beside && cli->beside->runs.is_sealed;
}

struct cli *cli_new(const struct cli_options *options)
{
    struct event_base *base = spawner_base(options->spawner);
    struct cli *cli = mem_alloc(sizeof *cli);
    cli->plan = options->plan;
    cli->spawner = options->spawner;
    cli->beside = options->beside;
    cli->launcher = (struct cli_launcher){
        .launcher.start = cli_launcher_start, .spawner = cli->spawner, .plan = cli->plan};
    if (options->best_warm_kind != WARM_KIND_NONE)
        cli->launcher.warm = warm_cli_new(&(struct warm_options){
            .spawner = cli->spawner,
            .plan = cli->plan,
            .state = &cli->launcher.state,
            .best = options->best_warm_kind,
            .idle_seconds = options->warm_idle_seconds,
        });
    cli->runs = (struct run_services){
        .base = base,
        .queue = cli->beside ? cli->beside->runs.queue
                             : run_queue_new(base, options->max_runs, QUEUE_PATIENCE_MS),
        .background_queue = cli->beside ? cli->beside->runs.background_queue
                                        : run_queue_new(base, options->max_runs, QUEUE_PATIENCE_MS),
        .launcher = &cli->launcher.launcher,
        .audit = options->audit,
        .backend = cli_backend_name(cli),
        .grace_ms = GRACE_MS,
        .cleanup_grace_ms = CLEANUP_GRACE_MS,
        .is_sealed = cli->plan->options.is_sealed,
        .only_reads = cli->beside != NULL,
    };
    if (shares_gateway(cli))
        cli->runs.gateway = cli->beside->runs.gateway;
    else if (options->uses_gateway || cli->runs.is_sealed)
        cli->runs.gateway = gateway_process_new(&(struct gateway_options){
            cli->spawner, cli->plan, options->host_patterns, options->rules, options->cache});
    return cli;
}

bool cli_is_idle(const struct cli *cli)
{
    return !cli->runs.unfinished;
}

void cli_free(struct cli *cli)
{
    if (!cli)
        return;
    cli_launcher_free(&cli->launcher);
    cli_facts_free(&cli->runs.facts);
    run_group_free(&cli->own_runs);
    if (!shares_gateway(cli))
        gateway_process_free(cli->runs.gateway);
    if (!cli->beside) {
        run_queue_free(cli->runs.queue);
        run_queue_free(cli->runs.background_queue);
    }
    free(cli);
}

bool cli_knows_its_facts(struct cli *cli)
{
    launch_plan_refresh(cli->plan);
    return cli->runs.facts.version && cli->launcher.state.has_loaded &&
           text_equal(cli->launcher.version, buf_text(&cli->plan->install.version));
}

const char *cli_backend_name(const struct cli *cli)
{
    const struct sandbox_backend *backend = spawner_sandbox(cli->spawner)->backend;
    return backend ? backend->name : "none";
}

static mode_t own_umask(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return mask;
}

/* Returns NULL, or an allocated reason not to run it. */
static char *fill_in(struct launch *launch, const struct launch_plan *plan,
                     const struct cli_request *request)
{
    *launch = (struct launch){
        .folder = text_copy(request->folder),
        .umask = request->umask ? *request->umask : own_umask(),
        .is_query = !request->tool,
        .in_background = request->in_background,
    };
    strv_add(&launch->argv, launch->is_query ? PLUGIN_QUERY : "aws");
    strv_add_all(&launch->argv, strv_items(request->argv) + 1);
    strv_add_all(&launch->env, strv_items(&plan->run_env));
    if (!fd_map_duplicate(request->fds, &launch->fds))
        return text_errno("cannot start the AWS CLI");
    if (!request->env)
        return NULL;
    if (!plan->options.is_sealed && environment_has_stand_in(request->env))
        return text_copy("not run: AWS_SECRET_ACCESS_KEY is a stand-in from boto3 or aws_cli_read, "
                         "which aws can use here only with AWS_MCP_SEALED. Get the keys with "
                         "`aws sts` in this script, or use a profile.");
    return environment_forward(&launch->env, &plan->tool_env, request->env, request->notice);
}

struct process *cli_run(struct cli *cli, const struct cli_request *request,
                        struct process_listener listener)
{
    struct run_spec spec = {
        .tool = request->tool,
        .summarise = request->summarise,
        .summarise_arg = request->summarise_arg,
    };
    if (request->tool)
        spec.group = request->group ? request->group : &cli->own_runs;
    spec.problem = fill_in(&spec.launch, cli->plan, request);
    return run_start(&cli->runs, &spec, listener);
}
