#include "aws/install.h"

#include <glob.h>
#include <string.h>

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

static void add_matches(struct strv *found, const char *root, const char *pattern)
{
    AUTO_BUF escaped = {0};
    for (; *root; root++)
        buf_printf(&escaped, "%s%c", strchr("*?[\\", *root) ? "\\" : "", *root);
    buf_printf(&escaped, "/%s", pattern);
    glob_t matches = {0};
    if (glob(escaped.data, 0, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            if (path_is_program(matches.gl_pathv[i]))
                strv_add(found, matches.gl_pathv[i]);
    globfree(&matches);
}

/* The versions that the user selected for a version manager, most wanted first. */
static void add_selected_versions(struct strv *versions, const char *root, const struct strv *env,
                                  const char *home)
{
    strv_add_split(versions, env_value(env, "PYENV_VERSION"), ":");
    strv_add_split(versions, env_value(env, "ASDF_AWSCLI_VERSION"), " ");
    AUTO_FREE char *pyenv_file = path_join(root, "version");
    AUTO_FREE char *asdf_file = path_join(home, ".tool-versions");
    AUTO_BUF pyenv = {0};
    AUTO_BUF asdf = {0};
    if (file_read(pyenv_file, MIB, &pyenv))
        strv_add_split(versions, pyenv.data, " \n");
    const char *line =
        file_read(asdf_file, MIB, &asdf) ? text_after(buf_text(&asdf), "awscli ") : NULL;
    if (line)
        strv_adopt(versions, text_slice(line, strcspn(line, " \r\n")));
}

/* A shim picks a version by files in the current folder, which a script could write. So the
 * program behind it is chosen here, once. */
static char *behind_shim(const char *shims, const struct strv *env, const char *home)
{
    AUTO_FREE char *root = path_parent(shims);
    AUTO_STRV found = {0};
    add_matches(&found, root, "versions/*/bin/aws");
    add_matches(&found, root, "installs/*/*/bin/aws");
    add_matches(&found, root, "installs/*/*/aws/dist/aws");
    AUTO_STRV versions = {0};
    add_selected_versions(&versions, root, env, home);
    STRV_FOREACH (version, &versions) {
        AUTO_FREE char *folder = text_format("/%s/", version);
        STRV_FOREACH (program, &found)
            if (strstr(program + strlen(root), folder))
                return text_copy(program);
    }
    return found.count ? text_copy(found.items[found.count - 1]) : NULL;
}

/* Snap's launcher needs privileges that no jail has, so the program inside is run. */
static char *behind_snap(void)
{
    AUTO_STRV found = {0};
    add_matches(&found, "/snap/aws-cli/current", "aws/dist/aws");
    add_matches(&found, "/snap/aws-cli/current", "bin/aws");
    return text_copy(strv_items(&found)[0]);
}

static char *examine(const char *program, const struct strv *env, const char *home,
                     const char *self)
{
    AUTO_FREE char *real = path_is_program(program) ? path_resolve(program, NULL) : NULL;
    if (!real || text_equal(real, self))
        return NULL;
    AUTO_FREE char *folder = path_parent(program);
    char *behind = NULL;
    if (text_equal(path_name(folder), "shims"))
        behind = behind_shim(folder, env, home);
    else if (text_equal(path_name(real), "snap"))
        behind = behind_snap();
    return behind ? behind : text_copy(program);
}

char *install_find(const char *wanted, const struct strv *env, const char *home, const char *self)
{
    if (wanted && strchr(wanted, '/'))
        return examine(wanted, env, home, self);
    AUTO_STRV folders = {0};
    strv_add_split(&folders, env_value(env, "PATH"), ":");
    strv_add_all(&folders, usual_folders);
    STRV_FOREACH (entry, &folders) {
        if (!strchr("/~", entry[0]))
            continue;
        AUTO_FREE char *folder = path_expand(entry, home, "/");
        AUTO_FREE char *program = path_join(folder, wanted ? wanted : "aws");
        char *found = examine(program, env, home, self);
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

void install_refresh(struct install *install, const char *wanted, const struct strv *env,
                     const char *home, const char *self)
{
    AUTO_BUF version = {0};
    if (install->program)
        file_fingerprint_content(&version, install->program);
    if (install->program && text_equal(version.data, install->version.data))
        return;
    install_free(install);
    install->program = install_find(wanted, env, home, self);
    if (install->program)
        file_fingerprint_content(&install->version, install->program);
}

void install_free(struct install *install)
{
    free(install->program);
    buf_free(&install->version);
    *install = (struct install){0};
}
