#include "aws/install.h"

#include <string.h>

#include "aws/program_folders.h"
#include "aws/version_manager.h"
#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

/* Snap's launcher needs privileges that no jail has, so the program inside is run. */
static char *behind_snap(void)
{
    for (const char *const *place =
             WORDS("/snap/aws-cli/current/aws/dist/aws", "/snap/aws-cli/current/bin/aws");
         *place; place++)
        if (path_is_program(*place))
            return text_copy(*place);
    return NULL;
}

static char *examine(const char *program, const struct install_search *search)
{
    AUTO_FREE char *real = path_is_program(program) ? path_resolve(program, NULL) : NULL;
    if (!real || text_equal(real, search->self))
        return NULL;
    AUTO_FREE char *folder = path_parent(program);
    if (text_equal(path_name(folder), "shims"))
        return version_manager_resolve(program, search);
    char *behind = text_equal(path_name(real), "snap") ? behind_snap() : NULL;
    return behind ? behind : text_copy(program);
}

char *install_find(const struct install_search *search)
{
    const char *wanted = search->wanted;
    if (wanted && strchr(wanted, '/')) {
        char *found = examine(wanted, search);
        bool is_shim = !found && path_is_program(wanted) && strstr(wanted, "/shims/");
        return is_shim ? text_copy(wanted) : found;
    }
    AUTO_STRV folders = {0};
    program_folders_list(env_value(search->env, "PATH"), search->home, &folders);
    STRV_FOREACH (entry, &folders) {
        if (!strchr("/~", entry[0]))
            continue;
        AUTO_FREE char *folder = path_expand(entry, search->home, "/");
        AUTO_FREE char *program = path_join(folder, wanted ? wanted : "aws");
        char *found = examine(program, search);
        if (found)
            return found;
    }
    return NULL;
}

char *install_advice(const char *wanted)
{
    AUTO_FREE char *what = wanted ? text_format("AWS_MCP_CLI is %s, which is not a program", wanted)
                                  : text_copy("it is not on PATH or in the usual folders");
    return text_format(
        "The AWS CLI was not found: %s. Install version 2 (`brew install awscli`, or "
        "https://docs.aws.amazon.com/cli/latest/userguide/getting-started-install.html), or set "
        "AWS_MCP_CLI to its path.",
        what);
}

void install_refresh(struct install *install, const struct install_search *search)
{
    AUTO_BUF version = {0};
    if (install->program)
        file_fingerprint_content(&version, install->program);
    if (install->program && text_equal(version.data, install->version.data))
        return;
    install_free(install);
    install->program = install_find(search);
    if (install->program)
        file_fingerprint_content(&install->version, install->program);
}

void install_free(struct install *install)
{
    free(install->program);
    buf_free(&install->version);
    *install = (struct install){0};
}
