#include "aws/version_manager.h"

#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "aws/config.h"
#include "aws/environment.h"
#include "aws/program_folders.h"
#include "base/clock.h"
#include "base/env.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"

enum { PATIENCE_MS = 5000, MAX_TEXT = 16 * KIB };

/* mise's shims are links to mise. The others are scripts that end in `exec MANAGER exec ...`. */
static char *manager_of(const char *shim, const struct install_search *search)
{
    AUTO_FREE char *real = path_resolve(shim, NULL);
    if (real && text_equal(path_name(real), "mise"))
        return text_copy(real);
    AUTO_BUF script = {0};
    const char *rest =
        file_read(shim, MAX_TEXT, &script) ? text_after(buf_text(&script), "\nexec ") : NULL;
    AUTO_FREE char *line = rest ? text_slice(rest, strcspn(rest, "\n")) : NULL;
    AUTO_STRV words = {0};
    if (!line || !aws_config_split(line, &words) || !text_equal(strv_at(&words, 1), "exec"))
        return NULL;
    AUTO_FREE char *folders = program_folders_as_path(env_get(search->env, "PATH"), search->home);
    return path_find_program(words.items[0], folders, "/");
}

static _Noreturn void become_manager(const struct strv *argv, const struct strv *env,
                                     const char *folder, int output)
{
    int nothing = fd_open_null();
    setsid();
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    if (chdir(folder) == 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(nothing, STDERR_FILENO) >= 0)
        execve(argv->items[0], argv->items, env->items);
    _exit(EXIT_FAILURE);
}

/* Only the manager's own, and none with a path to what commands can write. */
static void copy_safe_variables(struct strv *env, const struct install_search *search)
{
    STRV_FOREACH (entry, search->env) {
        AUTO_STRV parts = strv_split(text_after(entry, "="), ":");
        bool is_safe = text_matches_one_of(entry, WORDS("PYENV_*=*", "ASDF_*=*", "MISE_*=*",
                                                        "XDG_*=*", "USER=*")) &&
                       !text_starts(entry, "PYENV_DIR=");
        STRV_FOREACH (part, &parts) {
            AUTO_FREE char *path = is_safe ? path_expand(part, search->home, search->home) : NULL;
            is_safe = path && !sandbox_policy_can_influence(search->commands, path);
        }
        if (is_safe)
            strv_add(env, entry);
    }
    env_set(env, "HOME", search->home);
    env_set(env, "PATH", env_get(search->env, "PATH"));
}

/* The manager is the user's own program and runs unconfined, as it does in a terminal. */
static char *ask(const char *manager, const char *shim, const char *root,
                 const struct install_search *search)
{
    AUTO_STRV argv = strv_of(WORDS(manager, "which", path_name(shim)));
    AUTO_STRV env = {0};
    copy_safe_variables(&env, search);
    environment_guard_paths(&env, search->commands, manager);
    for (const char *const *name = WORDS("PYENV_ROOT", "ASDF_DATA_DIR", "MISE_DATA_DIR"); *name;
         name++)
        env_set(&env, *name, root);
    int ends[2];
    if (!os_pipe(ends))
        return NULL;
    AUTO_FD answer = ends[0];
    pid_t child = fork();
    if (child == 0)
        become_manager(&argv, &env, search->home, ends[1]);
    fd_close(&ends[1]);
    AUTO_BUF said = {0};
    for (int64_t left, deadline = clock_ms() + PATIENCE_MS; said.len < MAX_TEXT;) {
        if ((left = deadline - clock_ms()) <= 0 || !fd_poll(answer, POLLIN, (int)left))
            break;
        if (fd_read_some(answer, &said) <= 0)
            return text_trimmed(buf_text(&said));
    }
    if (child > 0)
        kill(-child, SIGKILL);
    return NULL;
}

static char *only_installed_version(const char *root)
{
    AUTO_BUF escaped = {0};
    for (; *root; root++)
        buf_printf(&escaped, "%s%c", strchr("*?[\\", *root) ? "\\" : "", *root);
    AUTO_STRV found = {0};
    for (const char *const *place = WORDS("versions/*/bin/aws", "installs/*/*/bin/aws"); *place;
         place++) {
        AUTO_FREE char *pattern = path_join(escaped.data, *place);
        glob_t matches = {0};
        glob(pattern, 0, NULL, &matches);
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            AUTO_FREE char *real = path_resolve(matches.gl_pathv[i], NULL);
            if (real && path_is_program(real))
                strv_add_unique(&found, real);
        }
        globfree(&matches);
    }
    return found.count == 1 ? text_copy(found.items[0]) : NULL;
}

char *version_manager_resolve(const char *shim, const struct install_search *search)
{
    AUTO_FREE char *shims = path_parent(shim);
    AUTO_FREE char *root = path_parent(shims);
    AUTO_FREE char *manager = manager_of(shim, search);
    /* What commands can write must not run unconfined, nor say what does. */
    bool is_trusted = manager && !sandbox_policy_can_influence(search->commands, manager) &&
                      !sandbox_policy_can_influence(search->commands, shim) &&
                      !sandbox_policy_can_influence(search->commands, search->home);
    AUTO_FREE char *named = is_trusted ? ask(manager, shim, root, search) : NULL;
    if (named && named[0] == '/' && !path_within(named, shims) && path_is_program(named))
        return text_copy(named);
    return only_installed_version(root);
}
