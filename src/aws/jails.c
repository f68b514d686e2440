#include "aws/jails.h"

#include <string.h>

#include "aws/program_grants.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/backend.h"

const char *const tool_access_names[] = {"offline", "network", "credentials", NULL};

void jails_build_system(struct sandbox_policy *policy)
{
    *policy = (struct sandbox_policy){0};
    for (const char *const *path = sandbox_system_paths; *path; path++)
        sandbox_policy_allow_read(policy, *path);
}

void jails_build_reader(struct sandbox_policy *reader, const struct sandbox_policy *other)
{
    sandbox_policy_copy(reader, other);
    reader->shared.only_reads = true;
    strv_free(&reader->writable);
    strv_free(&reader->unprotected);
    strv_free(&reader->socket_folders);
    STRV_FOREACH (path, &other->writable)
        sandbox_policy_allow_read(reader, path);
}

void jails_build_helper(struct sandbox_policy *helper, const struct sandbox_policy *commands)
{
    jails_build_reader(helper, commands);
    helper->shared = (struct sandbox_shared){0};
    for (const char *const *path = WORDS(commands->shared.workspace, commands->shared.tmp); *path;
         path++)
        sandbox_policy_allow_read(helper, *path);
}

/* An entry of the workspace need not exist yet. */
static void allow_named(struct sandbox_policy *policy, const char *path, enum sandbox_access access)
{
    AUTO_FREE char *real = path_resolve(path, &policy->named);
    if (!real)
        return;
    strv_add_unique(&policy->named, real);
    if (access == SANDBOX_READ)
        sandbox_policy_allow_read(policy, path);
    else if (policy->shared.workspace_writes == WORKSPACE_WRITES_GUARDED &&
             sandbox_is_workspace_entry(policy, real))
        strv_add_unique(&policy->unprotected, real);
    else
        sandbox_policy_allow_write(policy, path);
}

void jails_build_base(struct sandbox_policy *base, const struct jails_options *options)
{
    jails_build_system(base);
    base->shared = options->shared;
    STRV_FOREACH (path, options->own_folders)
        sandbox_policy_allow_write(base, path);
    STRV_FOREACH (path, options->write_paths)
        allow_named(base, path, SANDBOX_WRITE);
    program_grants_allow_search_path(base, options->home, options->search_path);
    /* git's config can hold tokens. These cannot, and without them `git status` says more. */
    for (const char *const *name = WORDS(".config/git/ignore", ".config/git/attributes"); *name;
         name++) {
        AUTO_FREE char *path = path_join(options->home, *name);
        if (path_is_file(path))
            sandbox_policy_infer_read(base, path);
    }
    STRV_FOREACH (path, options->read_paths)
        allow_named(base, path, SANDBOX_READ);
}

void jails_allow_network(struct sandbox_policy *policy)
{
    policy->network = true;
    /* These are often links into /run, and their targets come and go with the network. */
    for (const char *const *path = WORDS("/etc/resolv.conf", "/etc/hosts"); *path; path++)
        sandbox_policy_infer_read(policy, *path);
}

void jails_build_tool(struct sandbox_policy *tool, const struct sandbox_policy *base,
                      enum tool_access access, const struct sandbox_policy *cli)
{
    sandbox_policy_copy(tool, access == TOOL_ACCESS_CREDENTIALS ? cli : base);
    tool->run_writable = true;
    if (access != TOOL_ACCESS_OFFLINE)
        jails_allow_network(tool);
}

void jails_build_cli(struct sandbox_policy *cli, const struct sandbox_policy *base,
                     const char *home, const struct jails_cli_files *files)
{
    sandbox_policy_copy(cli, base);
    STRV_FOREACH (program, &files->programs)
        program_grants_allow(cli, home, program);
    STRV_FOREACH (path, &files->credentials)
        sandbox_policy_infer_read(cli, path);
    STRV_FOREACH (path, &files->caches)
        if (!sandbox_policy_can_influence(base, path))
            sandbox_policy_allow_write(cli, path);
        else if (sandbox_policy_judge(base, path, SANDBOX_WRITE) == SANDBOX_PROTECTED)
            strv_add(&cli->unprotected, path);
}

void jails_cli_files_free(struct jails_cli_files *files)
{
    strv_free(&files->programs);
    strv_free(&files->credentials);
    strv_free(&files->caches);
}
