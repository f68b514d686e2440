#include "app/folders.h"

#include <string.h>
#include <unistd.h>

#include "aws/environment.h"
#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/policy.h"
#include "sandbox/tmp_record.h"

static const char *absolute_or_null(const char *path)
{
    return path && path[0] == '/' ? path : NULL;
}

static char *xdg_path(const struct settings_source *source, const char *variable,
                      const char *under_home, const char *name)
{
    const char *base = absolute_or_null(env_value(source->env, variable));
    AUTO_FREE char *usual = path_join(source->home, under_home);
    return path_join(base ? base : usual, name);
}

static char *set_workspace(struct folders *folders, const char *chosen)
{
    folders->workspace = path_is_folder(chosen) ? path_resolve(chosen, NULL) : NULL;
    return folders->workspace
               ? NULL
               : text_format("the workspace %s is not a folder; set AWS_MCP_WORKSPACE to one.",
                             chosen);
}

static char *use_private_workspace(struct folders *folders, const struct settings_source *source)
{
    AUTO_FREE char *lasting =
        xdg_path(source, "XDG_DATA_HOME", ".local/share", "aws-mcp/workspace");
    AUTO_FREE char *temporary = path_join(scratch_path(folders->scratch), "workspace");
    folders->private_workspace = true;
    bool is_lasting = file_make_folders(lasting) || !file_make_folders(temporary);
    return set_workspace(folders, is_lasting ? lasting : temporary);
}

static char *choose_workspace(struct folders *folders, const struct settings *settings,
                              const struct settings_source *source)
{
    AUTO_FREE char *home = path_resolve(source->home, NULL);
    /* Desktop clients start servers in / or ~, and all of that must not become writable. */
    if (!settings->workspace && (!home || path_within(home, source->folder)))
        return use_private_workspace(folders, source);
    return set_workspace(folders, settings->workspace ? settings->workspace : source->folder);
}

char *folders_use_private_workspace(struct folders *folders, const struct settings_source *source)
{
    folders->read_only_project = folders->workspace;
    return use_private_workspace(folders, source);
}

static void open_tmp(struct folders *folders)
{
    folders->tmp = path_resolve("/tmp", NULL);
    folders->tmp_record = path_join(scratch_path(folders->private), "tmp-record");
    folders->tmp_stand_in = path_join(scratch_path(folders->private), "tmp");
    folders->tmp_left = text_format("%s/tmp-left-%016llx", folders->cache,
                                    (unsigned long long)text_hash(folders->workspace));
    tmp_record_inherit(folders->tmp_record, folders->tmp_left);
}

static void choose_private(struct folders *folders, const struct settings *settings,
                           const struct settings_source *source)
{
    struct sandbox_policy writable = {0};
    sandbox_policy_allow_write(&writable, "/tmp");
    sandbox_policy_allow_write(&writable, folders->workspace);
    STRV_FOREACH (path, &settings->write_paths)
        sandbox_policy_allow_write(&writable, path);

    AUTO_FREE char *cache = xdg_path(source, "XDG_CACHE_HOME", ".cache", "aws-mcp");
    /* The CLI cannot load a plugin from a path that has one of these characters. */
    if (!strpbrk(cache, ":$\n\r") && !sandbox_policy_can_influence(&writable, cache) &&
        file_make_folders(cache))
        folders->private = scratch_new(cache);
    folders->cache = folders->private ? text_copy(cache) : NULL;
    /* /dev/shm is all that a container with a read-only root has besides /tmp. */
    const char *others[] = {absolute_or_null(env_value(source->env, "XDG_RUNTIME_DIR")), "/var/tmp",
                            "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(others) && !folders->private; i++)
        if (others[i] && !sandbox_policy_can_influence(&writable, others[i]))
            folders->private = scratch_new(others[i]);
    sandbox_policy_free(&writable);
}

char *folders_open(struct folders *folders, const struct settings *settings,
                   const struct settings_source *source)
{
    const char *temporary = absolute_or_null(env_value(source->env, "TMPDIR"));
    folders->scratch = temporary ? scratch_new(temporary) : NULL;
    if (!folders->scratch)
        folders->scratch = scratch_new(temporary = "/tmp");
    if (!folders->scratch)
        return text_errno("cannot make a scratch folder in TMPDIR or /tmp");
    char *problem = choose_workspace(folders, settings, source);
    if (problem)
        return problem;
    choose_private(folders, settings, source);
    if (!folders->private)
        folders->private = scratch_new(temporary);
    folders->reading = scratch_new(temporary);
    if (!folders->private || !folders->reading)
        return text_errno("cannot make a scratch folder in %s", temporary);
    if (!folders->cache)
        folders->cache = path_join(scratch_path(folders->private), "cache");
    open_tmp(folders);
    folders->default_audit_log = folders_default_audit_log(source);
    folders->default_token = xdg_path(source, "XDG_STATE_HOME", ".local/state", "aws-mcp/token");
    return NULL;
}

/* Agents run their commands in a login shell, and the system's profile gives that another PATH. */
static bool write_profiles(const char *home)
{
    static const char text[] = "# This has `aws` served by aws-mcp in a login shell too.\n"
                               "export PATH=\"${" ENVIRONMENT_GIVEN_PATH ":-$PATH}\"\n";
    bool is_written = true;
    for (const char *const *name = WORDS(".profile", ".zprofile"); *name && is_written; name++) {
        AUTO_FREE char *path = path_join(home, *name);
        is_written = file_replace(path, text, strlen(text));
    }
    return is_written;
}

char *folders_open_program_home(struct folders *folders, const char *name,
                                const struct settings_source *source)
{
    AUTO_FREE char *homes = xdg_path(source, "XDG_DATA_HOME", ".local/share", "aws-mcp/homes");
    AUTO_FREE char *real_homes = path_resolve(homes, NULL);
    char *home = folders->program_home = text_format(
        "%s/%.100s-%016llx/%s", real_homes ? real_homes : homes, path_name(folders->workspace),
        (unsigned long long)text_hash(folders->workspace), name);
    /* With a grant above its home, a program could have left a link there for its next run. */
    AUTO_FREE char *real = path_resolve(home, NULL);
    if (!text_equal(real, home))
        return text_format("the program's home, %s, has a link in its path. Remove that.", home);
    bool is_new = !path_exists(home);
    if (file_make_folders(home) && (!is_new || write_profiles(home)))
        return NULL;
    AUTO_FREE char *problem = text_errno("cannot make the program's home, %s", home);
    return text_format("%s. Set XDG_DATA_HOME to a folder that can be written.", problem);
}

char *folders_default_audit_log(const struct settings_source *source)
{
    return xdg_path(source, "XDG_STATE_HOME", ".local/state", "aws-mcp/audit.jsonl");
}

char *folders_journal(const struct settings_source *source)
{
    return xdg_path(source, "XDG_STATE_HOME", ".local/state", "aws-mcp/journal");
}

char *folders_terminal_lock(const struct settings_source *source)
{
    return xdg_path(source, "XDG_STATE_HOME", ".local/state", "aws-mcp/terminals.lock");
}

struct strv folders_for_control(const struct settings_source *source)
{
    struct strv folders = {0};
    AUTO_FREE char *usual = path_join(source->home, ".local/state/aws-mcp/control");
    strv_adopt(&folders, xdg_path(source, "XDG_STATE_HOME", ".local/state", "aws-mcp/control"));
    /* A desktop client may not have the terminal's variables, and a container has no home. */
    strv_add_unique(&folders, usual);
    for (const char *const *parent = WORDS("/var/tmp", "/dev/shm"); *parent; parent++)
        strv_adopt(&folders, text_format("%s/aws-mcp-control-%ld", *parent, (long)geteuid()));
    return folders;
}

void folders_close(struct folders *folders)
{
    if (folders->tmp_record)
        tmp_record_bequeath(folders->tmp_record, folders->tmp_left);
    scratch_free(folders->reading);
    scratch_free(folders->scratch);
    scratch_free(folders->private);
    free(folders->workspace);
    free(folders->read_only_project);
    free(folders->tmp);
    free(folders->tmp_record);
    free(folders->tmp_stand_in);
    free(folders->tmp_left);
    free(folders->cache);
    free(folders->program_home);
    free(folders->default_token);
    free(folders->default_audit_log);
}
