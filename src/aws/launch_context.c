#include "aws/launch_context.h"

#include "aws/home.h"
#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static void choose_home(const struct launch_basis *basis, struct jails_cli_files *files,
                        struct strv *env)
{
    const struct launch_options *options = &basis->options;
    bool may_read = options->credentials != CREDENTIALS_ENV;
    if (!may_read || !home_use_real(options->home, files)) {
        AUTO_FREE char *substitute = path_join(scratch_path(options->private), "home");
        home_use_substitute(substitute, may_read ? options->home : NULL, files);
        env_set(env, "HOME", substitute);
    }
    if (may_read)
        home_add_moved_caches(env, files);
    if (basis->credentials.keeps_history)
        home_add_history(env, files);
}

static void add_folders(const struct credentials *credentials, struct jails_cli_files *files)
{
    STRV_FOREACH (path, &credentials->named_folders)
        if (!home_is_within(credentials->home, path))
            strv_add(&files->credentials, path);
}

static void add_credentials(const struct launch_basis *basis, struct jails_cli_files *files,
                            struct strv *env)
{
    const struct credentials *credentials = &basis->credentials;
    choose_home(basis, files, env);
    const struct strv *lists[] = {&credentials->named_files, &credentials->ca_files};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        STRV_FOREACH (path, lists[i])
            if (path_is_file(path))
                strv_add(&files->credentials, path);
    STRV_FOREACH (path, basis->options.helper_paths)
        if (path_exists(path))
            strv_add(&files->caches, path);
    const char *search_path = env_get(env, "PATH");
    STRV_FOREACH (helper, &credentials->helpers) {
        AUTO_FREE char *program = path_find_program(helper, search_path, "/");
        if (program)
            strv_add_unique(&files->programs, program);
    }
    /* It may be mere data. If commands can write it, its first line must not choose a grant. */
    STRV_FOREACH (word, &credentials->inner_helpers) {
        AUTO_FREE char *program = path_find_program(word, search_path, "/dev/null");
        if (program && !sandbox_policy_can_influence(&basis->shared_policy, program))
            strv_add_unique(&files->programs, program);
    }
}

/* Of ~/.aws, a sealed CLI gets only what defines its commands. */
static void add_sealed_files(const struct launch_basis *basis, struct jails_cli_files *files)
{
    strv_adopt(&files->credentials, path_parent(basis->sealed_config));
    if (basis->options.credentials == CREDENTIALS_ENV)
        return;
    strv_adopt(&files->credentials, path_join(basis->options.home, ".aws/cli/alias"));
    strv_adopt(&files->credentials, path_join(basis->options.home, ".aws/models"));
}

/* `base` is what the jail allows besides the CLI's own files. */
static struct launch_context for_the_cli(struct launch_basis *basis,
                                         const struct sandbox_policy *base, bool has_credentials)
{
    free(launch_basis_make_folders(basis)); /* whatever needs a missing one says so itself */
    launch_basis_refresh(basis);
    struct launch_context context = {.program = text_copy(basis->install.program)};
    struct jails_cli_files files = {0};
    strv_add_all(&context.env, strv_items(has_credentials ? &basis->cli_env : &basis->run_env));
    if (context.program) {
        strv_add(&files.programs, context.program);
        environment_guard_paths(&context.env, &basis->shared_policy, context.program);
    }
    if (has_credentials)
        add_credentials(basis, &files, &context.env);
    else
        add_sealed_files(basis, &files);
    add_folders(&basis->credentials, &files);
    jails_build_cli(&context.policy, base, basis->options.home, &files);
    if (has_credentials)
        jails_allow_network(&context.policy);
    strv_add_all(&context.trusted, strv_items(&files.programs));
    strv_add_all(&context.trusted, strv_items(&basis->credentials.plugin_folders));
    jails_cli_files_free(&files);
    return context;
}

void launch_context_narrow(const struct launch_basis *basis, const struct sandbox_policy *policy,
                           struct sandbox_policy *narrow)
{
    jails_build_reader(narrow, policy);
    scratch_folder(basis->options.reading);
    /* As it is, since other commands could make it a link. A backend then grants nothing. */
    strv_add(&narrow->writable, scratch_path(basis->options.reading));
    strv_add(&narrow->socket_folders, scratch_path(basis->options.reading));
}

/* What both jails allow. Fills `narrowed`, which the caller frees, if that is not the usual. */
static const struct sandbox_policy *base_of(const struct launch_basis *basis,
                                            struct sandbox_policy *narrowed)
{
    if (!basis->options.only_reads)
        return &basis->shared_policy;
    launch_context_narrow(basis, &basis->shared_policy, narrowed);
    return narrowed;
}

struct launch_context launch_context_for_cli(struct launch_basis *basis)
{
    __attribute__((cleanup(sandbox_policy_free))) struct sandbox_policy narrowed = {0};
    return for_the_cli(basis, base_of(basis, &narrowed), !basis->options.is_sealed);
}

struct launch_context launch_context_for_resolver(struct launch_basis *basis)
{
    const struct launch_options *options = &basis->options;
    AUTO_FREE char *temporary = path_join(scratch_path(options->private), "resolver");
    file_make_folders(temporary);
    struct sandbox_policy base;
    jails_build_helper(&base, &basis->shared_policy);
    for (const char *const *path = WORDS("/run", "/var/run"); *path; path++)
        sandbox_policy_allow_read(&base, *path);
    if (options->credentials != CREDENTIALS_ENV)
        sandbox_policy_allow_read(&base, options->home);
    sandbox_policy_allow_write(&base, temporary);
    AUTO_FREE char *keychains = path_join(options->home, "Library/Keychains"); /* on macOS */
    if (options->credentials != CREDENTIALS_ENV &&
        !sandbox_policy_can_influence(&basis->shared_policy, keychains))
        sandbox_policy_allow_write(&base, keychains);
    base.local_sockets = true;
    struct launch_context context = for_the_cli(basis, &base, true);
    sandbox_policy_free(&base);
    environment_add_for_helpers(&context.env, options->inherited);
    env_set(&context.env, "TMPDIR", temporary);
    return context;
}

struct launch_context launch_context_for_gateway(const struct launch_basis *basis,
                                                 const struct strv *files, const char *folder)
{
    struct launch_context context = {.program = text_copy(basis->options.self)};
    jails_build_system(&context.policy);
    jails_allow_network(&context.policy);
    sandbox_policy_allow_read(&context.policy, basis->options.self);
    STRV_FOREACH (file, files)
        if (path_is_file(file))
            sandbox_policy_allow_read(&context.policy, file);
    if (folder)
        sandbox_policy_allow_write(&context.policy, folder);
    return context;
}

struct launch_context launch_context_for_tools(struct launch_basis *basis)
{
    enum tool_access access = basis->options.tool_access;
    AUTO_LAUNCH_CONTEXT cli = {0};
    if (access == TOOL_ACCESS_CREDENTIALS)
        cli = launch_context_for_cli(basis);
    struct launch_context context = {0};
    strv_add_all(&context.env, strv_items(&basis->tool_env));
    __attribute__((cleanup(sandbox_policy_free))) struct sandbox_policy narrowed = {0};
    jails_build_tool(&context.policy, base_of(basis, &narrowed), access, &cli.policy);
    /* The programs' variables name these CA files, and so does the config that boto3 reads. */
    if (access == TOOL_ACCESS_NETWORK) {
        launch_basis_refresh(basis);
        STRV_FOREACH (path, &basis->credentials.ca_files)
            if (path_is_file(path))
                sandbox_policy_infer_read(&context.policy, path);
    }
    return context;
}

void launch_context_env(const struct launch_context *context, const struct strv *wanted,
                        struct strv *env)
{
    strv_add_all(env, strv_items(wanted));
    env_set(env, "HOME", env_get(&context->env, "HOME"));
    for (const char *const *name = environment_search_paths; *name; name++)
        env_set(env, *name, env_get(&context->env, *name));
}

void launch_context_fingerprint(const struct launch_basis *basis,
                                const struct launch_context *context, struct buf *fingerprint)
{
    buf_add_text(fingerprint, buf_text(&basis->install.version));
    sandbox_policy_fingerprint(&context->policy, fingerprint);
}

void launch_context_free(struct launch_context *context)
{
    sandbox_policy_free(&context->policy);
    strv_free(&context->env);
    strv_free(&context->trusted);
    free(context->program);
    context->program = NULL;
}
