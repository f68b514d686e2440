#include "aws/setup.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "aws/home.h"
#include "aws/install.h"
#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static void build_base_policy(struct setup *setup)
{
    const struct setup_options *options = &setup->options;
    AUTO_STRV reads = {0};
    AUTO_STRV writes = {0};
    strv_add_all(&reads, WORDS(options->self, setup->shim_folder, setup->plugin_folder));
    strv_add_all(&reads, strv_items(options->read_paths));
    strv_add_all(&writes, WORDS(options->workspace, scratch_path(options->scratch)));
    strv_add_all(&writes, strv_items(options->write_paths));
    file_make_folders(setup->shim_folder);
    file_make_folders(setup->plugin_folder);
    jails_build_base(&setup->base, &(struct jails_options){
                                       .home = options->home,
                                       .search_path = env_get(options->inherited, "PATH"),
                                       .read_paths = &reads,
                                       .write_paths = &writes,
                                   });
}

static char *config_file(const struct setup *setup, const char *variable, const char *name)
{
    const char *custom = env_get(&setup->unguarded_cli_env, variable);
    return custom ? text_copy(custom) : path_join(setup->options.home, name);
}

struct setup *setup_new(const struct setup_options *options)
{
    struct setup *setup = mem_alloc(sizeof *setup);
    setup->options = *options;
    setup->shim_folder = path_join(scratch_path(options->private), "bin");
    setup->plugin_folder = path_join(scratch_path(options->private), "plugin");
    build_base_policy(setup);
    environment_build(
        &(struct environment_options){
            .inherited = options->inherited,
            .pass_env = options->pass_env,
            .credentials = options->credentials,
            .tool_access = options->tool_access,
            .home = options->home,
            .start_folder = options->start_folder,
            .scratch = scratch_path(options->scratch),
            .shim_folder = setup->shim_folder,
        },
        &setup->tool_env, &setup->unguarded_cli_env);
    setup->config_path = config_file(setup, "AWS_CONFIG_FILE", ".aws/config");
    setup->credentials_path = config_file(setup, "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials");
    jails_build_tool(&setup->tool_policy, &setup->base, TOOL_ACCESS_OFFLINE, NULL);
    return setup;
}

static void refresh_program(struct setup *setup)
{
    const struct setup_options *options = &setup->options;
    AUTO_BUF version = {0};
    if (setup->program)
        file_fingerprint_content(&version, setup->program);
    if (setup->program && text_equal(version.data, setup->program_version.data))
        return;
    free(setup->program);
    setup->program = install_find(options->cli, options->inherited, options->home, options->self);
    buf_free(&setup->program_version);
    strv_free(&setup->cli_env);
    strv_add_all(&setup->cli_env, strv_items(&setup->unguarded_cli_env));
    if (!setup->program)
        return;
    file_fingerprint_content(&setup->program_version, setup->program);
    environment_guard_paths(&setup->cli_env, &setup->base, setup->program);
}

static void refresh_config(struct setup *setup)
{
    AUTO_BUF version = {0};
    file_fingerprint_content(&version, setup->config_path);
    file_fingerprint_content(&version, setup->credentials_path);
    if (setup->options.credentials == CREDENTIALS_ENV ||
        (!setup->config.unread && text_equal(version.data, setup->config_version.data)))
        return;
    aws_config_free(&setup->config);
    aws_config_load(&setup->config, setup->config_path, AWS_CONFIG_FILE);
    aws_config_load(&setup->config, setup->credentials_path, AWS_CREDENTIALS_FILE);
    buf_free(&setup->config_version);
    buf_add_text(&setup->config_version, version.data);
}

static void add_named_file(struct setup *setup, const char *name)
{
    if (!name || !strchr("/~", name[0]) || !name[0])
        return;
    AUTO_FREE char *path = path_expand(name, setup->options.home, "/");
    if (path_is_file(path))
        strv_add_unique(&setup->files.credentials, path);
}

static void add_credential_process(struct setup *setup, const char *command)
{
    AUTO_STRV words = {0};
    if (!command || !aws_config_split(command, &words) || !words.count)
        return;
    AUTO_FREE char *program =
        path_find_program(words.items[0], env_get(&setup->cli_env, "PATH"), "/");
    if (program)
        strv_add_unique(&setup->files.programs, program);
    for (size_t i = 1; i < words.count; i++) {
        const char *value = words.items[i][0] == '-' ? text_after(words.items[i], "=") : NULL;
        add_named_file(setup, value ? value : words.items[i]);
    }
}

static void refresh_files(struct setup *setup)
{
    const struct setup_options *options = &setup->options;
    jails_cli_files_free(&setup->files);
    if (setup->program)
        strv_add(&setup->files.programs, setup->program);
    bool may_read = options->credentials != CREDENTIALS_ENV;
    AUTO_FREE char *stand_in = NULL;
    if (!may_read || !home_use_real(options->home, &setup->files)) {
        stand_in = path_join(scratch_path(options->private), "home");
        home_use_stand_in(stand_in, may_read ? options->home : NULL, &setup->files);
    }
    env_set(&setup->cli_env, "HOME", stand_in ? stand_in : options->home);

    for (const char *const *name = environment_file_variables; *name; name++)
        add_named_file(setup, env_get(&setup->cli_env, *name));
    const char *name;
    json_t *profile;
    json_object_foreach (setup->config.profiles, name, profile) {
        add_named_file(setup, json_text_at(profile, "ca_bundle"));
        add_named_file(setup, json_text_at(profile, "web_identity_token_file"));
        add_credential_process(setup, json_text_at(profile, "credential_process"));
    }
}

void setup_refresh_cli(struct setup *setup)
{
    scratch_folder(setup->options.scratch);
    scratch_folder(setup->options.private);
    refresh_program(setup);
    refresh_config(setup);
    refresh_files(setup);
    sandbox_policy_free(&setup->cli_policy);
    jails_build_cli(&setup->cli_policy, &setup->base, setup->options.home, &setup->files);
}

char *setup_refresh_tools(struct setup *setup)
{
    const struct setup_options *options = &setup->options;
    scratch_folder(options->scratch);
    if (options->tool_access != TOOL_ACCESS_OFFLINE) {
        setup_refresh_cli(setup);
        sandbox_policy_free(&setup->tool_policy);
        jails_build_tool(&setup->tool_policy, &setup->base, options->tool_access,
                         &setup->cli_policy);
    }
    AUTO_FREE char *shim = path_join(setup->shim_folder, "aws");
    if (path_exists(shim) ||
        (scratch_folder(options->private) >= 0 && file_make_folders(setup->shim_folder) &&
         symlink(options->self, shim) == 0))
        return NULL;
    return errno == EEXIST ? text_format("%s has been removed; restart the server", options->self)
                           : text_errno("cannot create %s", shim);
}

const char *setup_region(const struct setup *setup, const struct strv *env, const char *profile)
{
    const char *region = env_value(env, "AWS_REGION");
    region = region ? region : env_value(env, "AWS_DEFAULT_REGION");
    return region ? region : aws_config_value(&setup->config, profile, "region");
}

void setup_free(struct setup *setup)
{
    if (!setup)
        return;
    free(setup->program);
    aws_config_free(&setup->config);
    free(setup->config_path);
    free(setup->credentials_path);
    free(setup->plugin_folder);
    free(setup->shim_folder);
    jails_cli_files_free(&setup->files);
    sandbox_policy_free(&setup->base);
    sandbox_policy_free(&setup->tool_policy);
    sandbox_policy_free(&setup->cli_policy);
    strv_free(&setup->tool_env);
    strv_free(&setup->cli_env);
    strv_free(&setup->unguarded_cli_env);
    buf_free(&setup->program_version);
    buf_free(&setup->config_version);
    free(setup);
}
