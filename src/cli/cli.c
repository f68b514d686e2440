#include "cli/cli.h"

#include <sys/stat.h>

#include "aws/identity.h"
#include "aws/script_variables.h"
#include "base/mem.h"
#include "base/text.h"

enum {
    GRACE_MS = 1500,          /* to print what it has */
    CLEANUP_GRACE_MS = 10000, /* to remove partial files, and abort multipart uploads */
    QUEUE_PATIENCE_MS = 1000,
};

struct cli *cli_new(const struct cli_options *options)
{
    struct event_base *base = spawner_base(options->spawner);
    struct cli *cli = mem_alloc(sizeof *cli);
    *cli = (struct cli){options->actor, actor_basis(options->actor), options->spawner};
    cli->runs = (struct run_services){
        .base = base,
        .queue = run_queue_new(base, options->max_runs, QUEUE_PATIENCE_MS),
        .background_queue = run_queue_new(base, options->max_runs, QUEUE_PATIENCE_MS),
        .audit = options->audit,
        .journal = options->journal,
        .gateway = options->gateway,
        .backend = cli_backend_name(cli),
        .spoils_pipes = !sandbox_is_supervised(spawner_sandbox(options->spawner)),
        .grace_ms = GRACE_MS,
        .cleanup_grace_ms = CLEANUP_GRACE_MS,
    };
    return cli;
}

bool cli_is_idle(const struct cli *cli)
{
    return !cli->runs.unfinished;
}

void cli_free(struct cli *cli)
{
    json_decref(cli->runs.facts.report);
    run_group_free(&cli->own_runs);
    run_queue_free(cli->runs.queue);
    run_queue_free(cli->runs.background_queue);
    free(cli->install_version);
    free(cli);
}

bool cli_knows_its_facts(struct cli *cli)
{
    launch_basis_refresh(cli->basis);
    const char *version = buf_text(&cli->basis->install.version);
    if (!text_equal(version, cli->install_version)) {
        free(cli->install_version);
        cli->install_version = text_copy(version);
        cli->runs.facts.is_current = false;
    }
    return cli->runs.facts.is_current;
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
static char *fill_in(struct launch *launch, const struct launch_basis *basis,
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
    strv_add_all(&launch->env, strv_items(&basis->run_env));
    if (!fd_map_duplicate(request->fds, &launch->fds))
        return text_errno("cannot start the AWS CLI");
    if (!request->env)
        return NULL;
    const struct credentials *credentials = &basis->credentials;
    const char *own_profile =
        identity_is_ambiguous(credentials) ? NULL : credentials_profile(credentials);
    char *refusal = script_variables_check(basis, request->env);
    return refusal ? refusal
                   : script_variables_forward(&launch->env, &basis->tool_env, request->env,
                                              own_profile, request->notice);
}

struct process *cli_run(struct cli *cli, const struct cli_request *request,
                        struct process_listener listener)
{
    struct actor *actor = request->actor ? request->actor : cli->actor;
    cli_knows_its_facts(cli); /* so that what this run reports counts for the installed CLI */
    struct run_spec spec = {
        .launcher = actor_launcher(actor),
        .tool = request->tool,
        .summarise = request->summarise,
        .start_helper = request->start_helper,
        .arg = request->arg,
    };
    if (request->tool)
        spec.group = request->group ? request->group : &cli->own_runs;
    spec.problem = fill_in(&spec.launch, actor_basis(actor), request);
    return run_start(&cli->runs, &spec, listener);
}
