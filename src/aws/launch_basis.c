#include "aws/launch_basis.h"

#include <errno.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static void build_shared_policy(struct launch_basis *basis)
{
    const struct launch_options *options = &basis->options;
    AUTO_STRV reads = strv_of(WORDS(options->self, basis->shim_folder, basis->plugin_folder));
    strv_add_all(&reads, strv_items(options->read_paths));
    AUTO_STRV own = strv_of(WORDS(scratch_path(options->scratch), scratch_path(options->reading)));
    if (!text_equal(options->workspace, options->shared.workspace))
        strv_add(&own, options->workspace);
    strv_add_all(&own, WORDS(options->program_home));
    jails_build_base(&basis->shared_policy, &(struct jails_options){
                                                .home = options->home,
                                                .search_path = env_get(options->inherited, "PATH"),
                                                .shared = options->shared,
                                                .own_folders = &own,
                                                .read_paths = &reads,
                                                .write_paths = options->write_paths,
                                            });
    /* Only the file: it is not trusted, so its place and its first line must not choose a grant. */
    if (options->program && options->program[0] == '/' && path_is_file(options->program) &&
        !sandbox_policy_can_influence(&basis->shared_policy, options->program))
        sandbox_policy_infer_read(&basis->shared_policy, options->program);
    char *scratch = path_resolve(scratch_path(options->scratch), NULL);
    if (scratch)
        strv_adopt(&basis->shared_policy.socket_folders, scratch);
}

static void seal_variables(struct launch_basis *basis)
{
    environment_seal(&basis->tool_env, basis->options.pass_env);
    environment_seal(&basis->run_env, basis->options.pass_env);
    env_set(&basis->run_env, "AWS_CONFIG_FILE", basis->sealed_config);
    env_set(&basis->run_env, "AWS_SHARED_CREDENTIALS_FILE", "/dev/null");
    env_set(&basis->run_env, "AWS_EC2_METADATA_DISABLED", "true");
    /* The CLI chooses a bearer token over a signature by whether its variable is set. */
    STRV_FOREACH (entry, &basis->cli_env) {
        AUTO_FREE char *name = env_entry_name(entry);
        if (text_starts(name, "AWS_BEARER_TOKEN_"))
            env_set(&basis->run_env, name, STAND_IN_PLACEHOLDER);
    }
}

/* The basis takes a copy of `shared_policy`, or builds one if that is NULL. */
static struct launch_basis *make_basis(const struct launch_options *options,
                                       const struct sandbox_policy *shared_policy)
{
    struct launch_basis *basis = mem_alloc(sizeof *basis);
    basis->options = *options;
    basis->shim_folder = path_join(scratch_path(options->private), "bin");
    basis->plugin_folder = path_join(scratch_path(options->private), "plugin");
    basis->sealed_config = path_join(basis->plugin_folder, "sealed/config");
    /* Only what exists can be granted. A failure shows again at the first launch. */
    free(launch_basis_make_folders(basis));
    if (shared_policy)
        sandbox_policy_copy(&basis->shared_policy, shared_policy);
    else
        build_shared_policy(basis);
    AUTO_FREE char *python_hook = path_join(basis->plugin_folder, "aws_mcp/script/startup");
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
            .shim_folder = basis->shim_folder,
            .python_hook = python_hook,
        },
        &basis->tool_env, &basis->cli_env);
    strv_add_all(&basis->run_env, strv_items(&basis->cli_env));
    if (options->is_sealed)
        seal_variables(basis);
    credentials_init(&basis->credentials, options->credentials, &basis->cli_env, options->home);
    return basis;
}

struct launch_basis *launch_basis_new(const struct launch_options *options)
{
    return make_basis(options, NULL);
}

struct launch_basis *launch_basis_for_reading(const struct launch_basis *main)
{
    struct launch_options options = main->options;
    options.is_sealed = true;
    options.tool_access = TOOL_ACCESS_OFFLINE;
    options.only_reads = true;
    return make_basis(&options, &main->shared_policy);
}

/* Whether the user has one of these in the home folder, and commands cannot read it. */
static bool has_closed(const struct launch_basis *basis, const char *const *names)
{
    for (; *names; names++) {
        AUTO_FREE char *path = path_join(basis->options.home, *names);
        if (path_exists(path) && !sandbox_policy_reader(&basis->shared_policy, path))
            return true;
    }
    return false;
}

/* Unless commands may write the program's usual folder, it gets one in their TMPDIR. */
static void move_folder(struct launch_basis *basis, const char *variable, const char *usual)
{
    AUTO_FREE char *path = path_join(basis->options.home, usual);
    AUTO_FREE char *moved = path_join(env_get(&basis->tool_env, "TMPDIR"), usual);
    if (!env_get(&basis->tool_env, variable) &&
        (basis->options.only_reads || !sandbox_policy_writer(&basis->shared_policy, path)))
        env_set(&basis->tool_env, variable, moved);
}

/* `aws eks update-kubeconfig` writes it and kubectl reads it, also in aws_cli_read. */
static void move_kubeconfig(struct launch_basis *basis)
{
    AUTO_STRV named = strv_split(env_get(&basis->tool_env, "KUBECONFIG"), ":");
    AUTO_FREE char *path = path_expand(named.count ? named.items[0] : "~/.kube/config",
                                       basis->options.home, basis->options.workspace);
    const char *home = basis->options.program_home;
    bool is_readable = sandbox_policy_reader(&basis->shared_policy, path);
    if (is_readable && (named.count || !home))
        return;
    AUTO_FREE char *moved = is_readable ? text_copy(path)
                            : home      ? path_join(home, ".kube/config")
                                   : path_join(scratch_path(basis->options.scratch), "kubeconfig");
    struct strv *all[] = {&basis->tool_env, &basis->cli_env, &basis->run_env};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        env_set(all[i], "KUBECONFIG", moved);
}

void launch_basis_confine(struct launch_basis *basis)
{
    struct strv *env = &basis->tool_env;
    move_kubeconfig(basis);
    if (basis->options.program_home)
        return;
    /* These fail if they can see the user's settings but not read them. */
    if (has_closed(basis, WORDS(".gitconfig", ".config/git/config")) &&
        !env_get(env, "GIT_CONFIG_GLOBAL"))
        env_set(env, "GIT_CONFIG_GLOBAL", "/dev/null");
    if (has_closed(basis, WORDS(".terraformrc", ".tofurc", ".terraform.d", ".config/opentofu")) &&
        !env_get(env, "TF_CLI_CONFIG_FILE"))
        env_set(env, "TF_CLI_CONFIG_FILE", "/dev/null");
    move_folder(basis, "CDK_HOME", ".cdk");
    move_folder(basis, "npm_config_cache", ".npm");
    /* Taking the lock on a state is a change. */
    if (basis->options.only_reads && !env_get(env, "TF_CLI_ARGS_plan"))
        env_set(env, "TF_CLI_ARGS_plan", "-lock=false");
}

void launch_basis_allow_terminal(struct launch_basis *basis, const char *path)
{
    strv_add(&basis->shared_policy.terminals, path);
}

bool launch_basis_shows(const struct launch_basis *basis, const char *profile)
{
    const struct strv *patterns = basis->options.profiles;
    return !patterns->count || text_matches_one_of(profile, strv_items(patterns));
}

bool launch_basis_offers(const struct launch_basis *basis, const char *profile)
{
    return launch_basis_shows(basis, profile) &&
           (text_equal(profile, credentials_profile(&basis->credentials)) ||
            json_object_get(basis->credentials.config.profiles, profile));
}

void launch_basis_refresh(struct launch_basis *basis)
{
    const struct launch_options *options = &basis->options;
    install_refresh(&basis->install, &(struct install_search){
                                         .wanted = options->cli,
                                         .env = options->inherited,
                                         .home = options->home,
                                         .self = options->self,
                                         .commands = &basis->shared_policy,
                                     });
    credentials_refresh(&basis->credentials);
}

char *launch_basis_make_folders(const struct launch_basis *basis)
{
    const struct launch_options *options = &basis->options;
    scratch_folder(options->scratch);
    scratch_folder(options->reading);
    AUTO_FREE char *shim = path_join(basis->shim_folder, "aws");
    if (path_exists(shim) && path_exists(basis->plugin_folder))
        return NULL;
    if (scratch_folder(options->private) >= 0 && file_make_folders(basis->plugin_folder) &&
        file_make_folders(basis->shim_folder) && file_make_folders(options->shared.tmp_record) &&
        file_make_folders(options->shared.tmp_stand_in) &&
        (path_exists(shim) || symlink(options->self, shim) == 0))
        return NULL;
    return errno == EEXIST ? text_format("%s has been removed; restart the server", options->self)
                           : text_errno("cannot create %s", shim);
}

void launch_basis_free(struct launch_basis *basis)
{
    if (!basis)
        return;
    install_free(&basis->install);
    credentials_free(&basis->credentials);
    free(basis->plugin_folder);
    free(basis->shim_folder);
    sandbox_policy_free(&basis->shared_policy);
    strv_free(&basis->tool_env);
    strv_free(&basis->cli_env);
    strv_free(&basis->run_env);
    strv_free(&basis->endpoints);
    buf_free(&basis->sealed_version);
    buf_free(&basis->trust_version);
    free(basis->machine_obstacle);
    free(basis->open_journal);
    free(basis->seal_obstacle);
    free(basis->sealed_config);
    free(basis);
}
