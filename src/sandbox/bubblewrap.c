/* bubblewrap: the jail is a new, read-only root that holds only the grants. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/env.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/backend.h"
#include "sandbox/seccomp.h"

static char *bubblewrap_open(struct sandbox *sandbox)
{
    sandbox->helper = path_find_program("bwrap", sandbox->search_path, "/");
    return sandbox->helper ? NULL : text_copy("bwrap is not on PATH");
}

/* Policy paths hold no link, so one found now was planted, and grants nothing. */
static bool is_unchanged(const char *path)
{
    AUTO_FREE char *real = path_resolve(path, NULL);
    return text_equal(real, path) && path_exists(path);
}

static bool is_granted(const struct sandbox_policy *policy, const char *path)
{
    return sandbox_covering(&policy->readable, path) || sandbox_covering(&policy->writable, path);
}

/* bwrap makes the folders on the way to each grant. If they could be listed, a program that walks
 * one would take the granted part for the whole, and report success. */
static void close_folders_above(struct strv *options, const struct sandbox_policy *policy,
                                const struct strv *placed)
{
    AUTO_STRV folders = {0};
    STRV_FOREACH (path, placed) {
        char *folder = path_parent(path);
        while (!strv_has(&folders, folder)) {
            strv_adopt(&folders, folder);
            folder = path_parent(folder);
        }
        free(folder);
    }
    if (!is_granted(policy, "/dev/shm"))
        strv_add_all(options, WORDS("--chmod", "0111", "/dev/shm"));
    STRV_FOREACH (folder, &folders)
        if (!is_granted(policy, folder) && !path_within(folder, "/dev") &&
            !path_within(folder, "/proc"))
            strv_add_all(options, WORDS("--chmod", "0111", folder));
}

static void add_mount(struct strv *options, struct strv *placed, const char *option,
                      const char *path)
{
    if (is_unchanged(path)) {
        strv_add_all(options, WORDS(option, path, path));
        strv_add(placed, path);
    }
}

static void add_mounts(struct strv *options, const struct sandbox *sandbox,
                       const struct sandbox_policy *policy)
{
    AUTO_STRV placed = {0};
    STRV_FOREACH (path, &policy->readable)
        if (!sandbox_covering(&policy->writable, path))
            add_mount(options, &placed, "--ro-bind", path);
    strv_add_all(options, WORDS("--proc", "/proc", "--dev", "/dev"));
    /* Again, since the new /dev has covered them. */
    STRV_FOREACH (path, &policy->readable)
        if (path_within(path, "/dev/shm"))
            add_mount(options, &placed, "--ro-bind", path);
    STRV_FOREACH (path, &policy->writable)
        add_mount(options, &placed, "--bind", path);
    STRV_FOREACH (link, &policy->links) {
        AUTO_FREE char *target = path_read_link(link);
        if (target && !is_granted(policy, link)) {
            strv_add_all(options, WORDS("--symlink", target, link));
            strv_add(&placed, link);
        }
    }
    if (!sandbox->has_old_helper)
        close_folders_above(options, policy, &placed);
    /* Otherwise a write outside the grants would succeed, into memory, and vanish. For root,
     * /proc holds kernel settings that take no capability to change. */
    strv_add_all(options, WORDS("--remount-ro", "/dev", "--remount-ro", "/proc"));
    if (!strv_has(&policy->writable, "/"))
        strv_add_all(options, WORDS("--remount-ro", "/"));
}

/* A folder outside the grants is missing, so `cd` fails, and the next line of a script would upload
 * or delete the folder that it was in before. So bash gets a `cd` that still fails, but leaves it
 * in the last closed folder on the way, where nothing can be read or changed. The next `cd`
 * starts from where the script was. */
static void add_careful_cd(struct strv *options)
{
    for (const char *const *name = WORDS("cd", "pushd"); *name; name++) {
        AUTO_FREE char *variable = text_format("BASH_FUNC_%s%%%%", *name);
        AUTO_FREE char *function = text_format(
            "() { if [[ ${_cd_stranded-} == \"$PWD\" ]]; then "
            "builtin cd -- \"$_cd_back\" || :; fi; "
            "_cd_stranded=; builtin %s \"$@\" && return; local status=$? at; _cd_back=$PWD; "
            "at=$(realpath -m -- \"${*: -1}\" 2>/dev/null) || at=${*: -1}; "
            "while [[ $at == */* && ! -e $at ]]; do at=${at%%/*}; done; "
            "if [[ -d $at/ && ! -r $at/ ]]; then "
            "builtin cd -- \"$at/\" 2>/dev/null && _cd_stranded=$PWD || :; fi; "
            "return $status; }",
            *name);
        strv_add_all(options, WORDS("--setenv", variable, function));
    }
}

/* Gives bwrap a descriptor that holds `bytes`, and returns its number there, or NULL. */
static char *hand_over(struct sandbox_launch *launch, const struct buf *bytes)
{
    int fd = memfd_create("bwrap", MFD_CLOEXEC);
    if (fd < 0)
        return NULL;
    int number = fd_map_limit(&launch->fds);
    fd_map_set(&launch->held, number, fd);
    fd_map_set(&launch->fds, number, fd);
    bool filled = fd_write_all(fd, bytes->data, bytes->len) && lseek(fd, 0, SEEK_SET) == 0;
    return filled ? text_format("%d", number) : NULL;
}

static char *bubblewrap_prepare(struct sandbox *sandbox, const struct sandbox_policy *policy,
                                struct sandbox_launch *launch)
{
    const struct buf *filter = seccomp_filter_for(sandbox, policy);
    AUTO_FREE char *filter_fd = filter ? hand_over(launch, filter) : NULL;
    if (!filter_fd)
        return text_errno("cannot prepare the seccomp filter");

    AUTO_STRV options = strv_of(WORDS("--unshare-user-try", "--unshare-pid", "--unshare-ipc",
                                      "--cap-drop", "ALL", "--seccomp", filter_fd));
    if (!policy->network)
        strv_add(&options, "--unshare-net");
    add_mounts(&options, sandbox, policy);
    add_careful_cd(&options);
    strv_add_all(&options, WORDS("--chdir", launch->folder));
    /* bwrap starts unconfined, so it must not get the command's LD_PRELOAD. The options go
     * through a descriptor because any user can read a command line. */
    STRV_FOREACH (entry, &launch->env) {
        AUTO_FREE char *name = env_entry_name(entry);
        strv_add_all(&options, WORDS("--setenv", name, text_after(entry, "=")));
    }
    strv_free(&launch->env);

    AUTO_BUF packed = {0};
    STRV_FOREACH (option, &options) {
        buf_add_text(&packed, option);
        buf_add_char(&packed, '\0');
    }
    AUTO_FREE char *options_fd = hand_over(launch, &packed);
    if (!options_fd)
        return text_errno("cannot prepare bwrap's options");
    sandbox_launch_wrap(launch, sandbox->helper, WORDS("--args", options_fd, "--"));
    return NULL;
}

static bool bubblewrap_ask_for_less(struct sandbox *sandbox)
{
    sandbox->has_old_helper = true;
    return true;
}

static void bubblewrap_list_gaps(const struct sandbox *sandbox, struct strv *gaps)
{
    strv_add(gaps, "Under bubblewrap a file outside the grants looks missing, not forbidden.");
    if (sandbox->has_old_helper)
        strv_add(gaps, "Before version 0.5 it cannot close the folders above the grants, so your "
                       "home folder seems to hold only what is granted.");
    if (geteuid() == 0)
        strv_add(gaps, "As root, a command can change the mode of /dev/null and the like.");
}

const struct sandbox_backend bubblewrap_backend = {
    .name = "bubblewrap",
    .hides_ungranted = true,
    .open = bubblewrap_open,
    .prepare = bubblewrap_prepare,
    .ask_for_less = bubblewrap_ask_for_less,
    .list_gaps = bubblewrap_list_gaps,
};
