#include "aws/launch_plan.h"

#include <errno.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static void build_shared_policy(struct launch_plan *plan)
{
    const struct launch_options *options = &plan->options;
    AUTO_STRV reads = strv_of(WORDS(options->self, plan->shim_folder, plan->plugin_folder));
    strv_add_all(&reads, strv_items(options->read_paths));
    AUTO_STRV own = strv_of(WORDS(scratch_path(options->scratch), scratch_path(options->reading)));
    if (!text_equal(options->workspace, options->shared.workspace))
        strv_add(&own, options->workspace);
    strv_add_all(&own, WORDS(options->program_home));
    jails_build_base(&plan->shared_policy, &(struct jails_options){
                                               .home = options->home,
                                               .search_path = env_get(options->inherited, "PATH"),
                                               .shared = options->shared,
                                               .own_folders = &own,
                                               .read_paths = &reads,
                                               .write_paths = options->write_paths,
                                           });
    /* Only the file: it is not trusted, so its place and its first line must not choose a grant. */
    if (options->program && options->program[0] == '/' && path_is_file(options->program) &&
        !sandbox_policy_can_influence(&plan->shared_policy, options->program))
        sandbox_policy_infer_read(&plan->shared_policy, options->program);
    char *scratch = path_resolve(scratch_path(options->scratch), NULL);
    if (scratch)
        strv_adopt(&plan->shared_policy.socket_folders, scratch);
}

static void seal_variables(struct launch_plan *plan)
{
    environment_seal(&plan->tool_env, plan->options.pass_env);
    environment_seal(&plan->run_env, plan->options.pass_env);
    env_set(&plan->run_env, "AWS_CONFIG_FILE", plan->sealed_config);
    env_set(&plan->run_env, "AWS_SHARED_CREDENTIALS_FILE", "/dev/null");
    env_set(&plan->run_env, "AWS_EC2_METADATA_DISABLED", "true");
    /* The CLI chooses a bearer token over a signature by whether its variable is set. */
    STRV_FOREACH (entry, &plan->cli_env) {
        AUTO_FREE char *name = env_entry_name(entry);
        if (text_starts(name, "AWS_BEARER_TOKEN_"))
            env_set(&plan->run_env, name, STAND_IN_PLACEHOLDER);
    }
}

/* The plan takes a copy of `shared_policy`, or builds one if that is NULL. */
static struct launch_plan *make_plan(const struct launch_options *options,
                                     const struct sandbox_policy *shared_policy)
{
    struct launch_plan *plan = mem_alloc(sizeof *plan);
    plan->options = *options;
    plan->shim_folder = path_join(scratch_path(options->private), "bin");
    plan->plugin_folder = path_join(scratch_path(options->private), "plugin");
    plan->sealed_config = path_join(plan->plugin_folder, "sealed/config");
    /* Only what exists can be granted. A failure shows again at the first launch. */
    free(launch_plan_make_folders(plan));
    if (shared_policy)
        sandbox_policy_copy(&plan->shared_policy, shared_policy);
    else
        build_shared_policy(plan);
    AUTO_FREE char *python_hook = path_join(plan->plugin_folder, "aws_mcp/script/startup");
    environment_build(
        &(struct environment_options){
            .inherited = options->inherited,
            .pass_env = options->pass_env,
            .credentials = options->credentials,
            .tool_access = options->tool_access,
            .home = options->home,
            .program_home = options->program_home,
            .start_folder = options->start_folder,
            .scratch = scratch_path(options->only_reads ? options->reading : options->scratch),
            .shim_folder = plan->shim_folder,
            .python_hook = python_hook,
        },
        &plan->tool_env, &plan->cli_env);
    strv_add_all(&plan->run_env, strv_items(&plan->cli_env));
    if (options->is_sealed)
        seal_variables(plan);
    credentials_init(&plan->credentials, options->credentials, &plan->cli_env, options->home);
    return plan;
}

struct launch_plan *launch_plan_new(const struct launch_options *options)
{
    return make_plan(options, NULL);
}

struct launch_plan *launch_plan_for_reading(const struct launch_plan *main)
{
    struct launch_options options = main->options;
    options.is_sealed = true;
    options.tool_access = TOOL_ACCESS_OFFLINE;
    options.only_reads = true;
    return make_plan(&options, &main->shared_policy);
}

/* Whether the user has one of these in the home folder, and commands cannot read it. */
static bool has_closed(const struct launch_plan *plan, const char *const *names)
{
    for (; *names; names++) {
        AUTO_FREE char *path = path_join(plan->options.home, *names);
        if (path_exists(path) && !sandbox_policy_reader(&plan->shared_policy, path))
            return true;
    }
    return false;
}

/* Unless commands may write the program's usual folder, it gets one in their TMPDIR. */
static void move_folder(struct launch_plan *plan, const char *variable, const char *usual)
{
    AUTO_FREE char *path = path_join(plan->options.home, usual);
    AUTO_FREE char *moved = path_join(env_get(&plan->tool_env, "TMPDIR"), usual);
    if (!env_get(&plan->tool_env, variable) &&
        (plan->options.only_reads || !sandbox_policy_writer(&plan->shared_policy, path)))
        env_set(&plan->tool_env, variable, moved);
}

/* `aws eks update-kubeconfig` writes it and kubectl reads it, also in aws_cli_read. */
static void move_kubeconfig(struct launch_plan *plan)
{
    AUTO_STRV named = strv_split(env_get(&plan->tool_env, "KUBECONFIG"), ":");
    AUTO_FREE char *path = path_expand(named.count ? named.items[0] : "~/.kube/config",
                                       plan->options.home, plan->options.workspace);
    const char *home = plan->options.program_home;
    bool is_readable = sandbox_policy_reader(&plan->shared_policy, path);
    if (is_readable && (named.count || !home))
        return;
    AUTO_FREE char *moved = is_readable ? text_copy(path)
                            : home      ? path_join(home, ".kube/config")
                                   : path_join(scratch_path(plan->options.scratch), "kubeconfig");
    struct strv *all[] = {&plan->tool_env, &plan->cli_env, &plan->run_env};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        env_set(all[i], "KUBECONFIG", moved);
}

void launch_plan_confine(struct launch_plan *plan)
{
    struct strv *env = &plan->tool_env;
    move_kubeconfig(plan);
    if (plan->options.program_home)
        return;
    /* These fail if they can see the user's settings but not read them. */
    if (has_closed(plan, WORDS(".gitconfig", ".config/git/config")) &&
        !env_get(env, "GIT_CONFIG_GLOBAL"))
        env_set(env, "GIT_CONFIG_GLOBAL", "/dev/null");
    if (has_closed(plan, WORDS(".terraformrc", ".tofurc", ".terraform.d", ".config/opentofu")) &&
        !env_get(env, "TF_CLI_CONFIG_FILE"))
        env_set(env, "TF_CLI_CONFIG_FILE", "/dev/null");
    move_folder(plan, "CDK_HOME", ".cdk");
    move_folder(plan, "npm_config_cache", ".npm");
    /* Taking the lock on a state is a change. */
    if (plan->options.only_reads && !env_get(env, "TF_CLI_ARGS_plan"))
        env_set(env, "TF_CLI_ARGS_plan", "-lock=false");
}

void launch_plan_allow_terminal(struct launch_plan *plan, const char *path)
{
    strv_add(&plan->shared_policy.terminals, path);
}

bool launch_plan_shows(const struct launch_plan *plan, const char *profile)
{
    const struct strv *patterns = plan->options.profiles;
    return !patterns->count || text_matches_one_of(profile, strv_items(patterns));
}

bool launch_plan_offers(const struct launch_plan *plan, const char *profile)
{
    return launch_plan_shows(plan, profile) &&
           (text_equal(profile, credentials_profile(&plan->credentials)) ||
            json_object_get(plan->credentials.config.profiles, profile));
}

void launch_plan_refresh(struct launch_plan *plan)
{
    const struct launch_options *options = &plan->options;
    install_refresh(&plan->install, &(struct install_search){
                                        .wanted = options->cli,
                                        .env = options->inherited,
                                        .home = options->home,
                                        .self = options->self,
                                        .commands = &plan->shared_policy,
                                    });
    credentials_refresh(&plan->credentials);
}

char *launch_plan_make_folders(const struct launch_plan *plan)
{
    const struct launch_options *options = &plan->options;
    scratch_folder(options->scratch);
    scratch_folder(options->reading);
    AUTO_FREE char *shim = path_join(plan->shim_folder, "aws");
    if (path_exists(shim) && path_exists(plan->plugin_folder))
        return NULL;
    if (scratch_folder(options->private) >= 0 && file_make_folders(plan->plugin_folder) &&
        file_make_folders(plan->shim_folder) && file_make_folders(options->shared.tmp_record) &&
        file_make_folders(options->shared.tmp_stand_in) &&
        (path_exists(shim) || symlink(options->self, shim) == 0))
        return NULL;
    return errno == EEXIST ? text_format("%s has been removed; restart the server", options->self)
                           : text_errno("cannot create %s", shim);
}

void launch_plan_free(struct launch_plan *plan)
{
    if (!plan)
        return;
    install_free(&plan->install);
    credentials_free(&plan->credentials);
    free(plan->plugin_folder);
    free(plan->shim_folder);
    sandbox_policy_free(&plan->shared_policy);
    strv_free(&plan->tool_env);
    strv_free(&plan->cli_env);
    strv_free(&plan->run_env);
    strv_free(&plan->endpoints);
    buf_free(&plan->sealed_version);
    buf_free(&plan->trust_version);
    free(plan->machine_obstacle);
    free(plan->open_journal);
    free(plan->seal_obstacle);
    free(plan->sealed_config);
    free(plan);
}
