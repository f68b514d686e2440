#include "aws/install.h"

#include <string.h>

#include "aws/version_manager.h"
#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

/* Desktop clients start servers with a PATH that lacks most of these. */
static const char *const usual_folders[] = {
    "/usr/local/bin",
    "/opt/homebrew/bin",
    "~/.local/bin",
    "~/bin",
    "/usr/bin",
    "/snap/bin",
    "/usr/local/aws-cli/v2/current/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "~/.linuxbrew/bin",
    "~/.nix-profile/bin",
    "/run/current-system/sw/bin",
    "~/.pyenv/shims",
    "~/.asdf/shims",
    "~/.local/share/mise/shims",
    NULL,
};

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

static void list_folders(const char *path, const char *home, struct strv *folders)
{
    strv_add_split(folders, path, ":");
    for (const char *const *usual = usual_folders; *usual; usual++) {
        AUTO_FREE char *folder = path_expand(*usual, home, "/");
        if (path_is_folder(folder))
            strv_add_unique(folders, folder);
    }
}

char *install_search_path(const char *path, const char *home)
{
    AUTO_STRV folders = {0};
    AUTO_STRV given = strv_split(path, ":");
    list_folders(path, home, &folders);
    /* A shim would take its version from the folder of the command. */
    for (size_t i = folders.count; i-- > given.count;)
        if (text_equal(path_name(folders.items[i]), "shims"))
            strv_remove(&folders, i);
    return strv_join(&folders, ":");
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
    list_folders(env_value(search->env, "PATH"), search->home, &folders);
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
