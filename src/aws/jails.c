#include "aws/jails.h"

#include <string.h>

#include "aws/program_grants.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/backend.h"

const char *const tool_access_names[] = {"offline", "network", "credentials", NULL};

void jails_build_base(struct sandbox_policy *base, const struct jails_options *options)
{
    *base = (struct sandbox_policy){0};
    sandbox_policy_allow_write(base, "/tmp");
    STRV_FOREACH (path, options->write_paths)
        sandbox_policy_allow_write(base, path);
    for (const char *const *path = sandbox_system_paths; *path; path++)
        sandbox_policy_allow_read(base, *path);
    program_grants_allow_search_path(base, options->home, options->search_path);
    STRV_FOREACH (path, options->read_paths)
        sandbox_policy_allow_read(base, path);
}

/* These are often links into /run, and their targets come and go with the network. */
static void allow_name_lookup(struct sandbox_policy *policy)
{
    for (const char *const *path = WORDS("/etc/resolv.conf", "/etc/hosts"); *path; path++)
        sandbox_policy_infer_read(policy, *path);
}

void jails_build_tool(struct sandbox_policy *tool, const struct sandbox_policy *base,
                      enum tool_access access, const struct sandbox_policy *cli)
{
    sandbox_policy_copy(tool, access == TOOL_ACCESS_CREDENTIALS ? cli : base);
    tool->run_writable = true;
    tool->network = access != TOOL_ACCESS_OFFLINE;
    if (tool->network)
        allow_name_lookup(tool);
}

void jails_build_cli(struct sandbox_policy *cli, const struct sandbox_policy *base,
                     const char *home, const struct jails_cli_files *files)
{
    sandbox_policy_copy(cli, base);
    cli->network = true;
    allow_name_lookup(cli);
    STRV_FOREACH (program, &files->programs)
        program_grants_allow(cli, home, program);
    STRV_FOREACH (path, &files->credentials)
        sandbox_policy_infer_read(cli, path);
    STRV_FOREACH (path, &files->caches)
        if (!sandbox_policy_can_influence(base, path))
            sandbox_policy_allow_write(cli, path);
}

void jails_cli_files_free(struct jails_cli_files *files)
{
    strv_free(&files->programs);
    strv_free(&files->credentials);
    strv_free(&files->caches);
}
