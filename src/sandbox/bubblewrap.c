/* bubblewrap: the jail is a new, read-only root that holds only the grants. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/backend.h"
#include "sandbox/inside.h"
#include "sandbox/seccomp.h"

static char *bubblewrap_open(struct sandbox *sandbox)
{
    sandbox->helper = path_find_program("bwrap", sandbox->search_path, "/");
    if (!sandbox->helper)
        return text_copy("bwrap is not on PATH");
    sandbox->why_unsupervised = supervisor_obstacle();
    return NULL;
}

/* Policy paths hold no link, so one found now was planted, and grants nothing. */
static bool is_unchanged(const char *path)
{
    AUTO_FREE char *real = path_resolve(path, NULL);
    return text_equal(real, path) && path_exists(path);
}

static bool is_mounted(const struct sandbox_policy *policy, const char *path)
{
    return sandbox_policy_judge(policy, path, SANDBOX_READ) != SANDBOX_CLOSED;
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
    if (!is_mounted(policy, "/dev/shm"))
        strv_add_all(options, WORDS("--chmod", "0111", "/dev/shm"));
    STRV_FOREACH (folder, &folders)
        if (!is_mounted(policy, folder) && !path_within(folder, "/dev") &&
            !path_within(folder, "/proc"))
            strv_add_all(options, WORDS("--chmod", "0111", folder));
}

static bool is_supervised(const struct sandbox *sandbox, const struct sandbox_policy *policy)
{
    return !sandbox->why_unsupervised && policy->shared.workspace;
}

struct mount {
    const char *option, *source;
};

/* Its `option` is NULL if a mount above it allows as much. */
static struct mount mount_for(const struct sandbox *sandbox, const struct sandbox_policy *policy,
                              const char *path)
{
    const struct sandbox_shared *shared = &policy->shared;
    enum sandbox_verdict to_write = sandbox_policy_judge(policy, path, SANDBOX_WRITE);
    bool is_tmp = text_equal(path, shared->tmp);
    if (!is_supervised(sandbox, policy) && is_tmp &&
        sandbox_policy_judge(policy, path, SANDBOX_READ) == SANDBOX_IN_TMP)
        return (struct mount){"--bind", shared->tmp_stand_in};
    /* The supervisor writes in the workspace and /tmp on a command's behalf, so those two are
     * mounted read-only. */
    bool is_writable = is_supervised(sandbox, policy)
                           ? sandbox_kernel_writes(policy, path)
                           : to_write == SANDBOX_GRANTED || to_write == SANDBOX_IN_WORKSPACE;
    /* A mount point cannot be moved or removed, so none is made without need. */
    bool is_needless =
        !strv_has(&policy->writable, path) && !text_equal(path, shared->workspace) &&
        (to_write == SANDBOX_IN_WORKSPACE || sandbox_covering(&policy->writable, path));
    return (struct mount){is_needless ? NULL : is_writable ? "--bind" : "--ro-bind", path};
}

/* Each folder is mounted before what lies in it. The jail's own /proc and /dev cover all that is
 * granted of them, but for what is in /dev/shm or writable. */
static void add_grants(struct strv *options, struct strv *placed, const struct sandbox *sandbox,
                       const struct sandbox_policy *policy)
{
    AUTO_STRV paths = strv_of(WORDS(policy->shared.workspace, policy->shared.tmp));
    const struct strv *lists[] = {&policy->readable, &policy->writable};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        STRV_FOREACH (path, lists[i])
            strv_add_unique(&paths, path);
    strv_sort(&paths);
    for (int is_late = false; is_late <= true; is_late++) {
        STRV_FOREACH (path, &paths) {
            struct mount mount = mount_for(sandbox, policy, path);
            bool is_covered = path_within(path, "/dev/shm") ||
                              (path_within(path, "/dev") && strv_has(&policy->writable, path));
            if (mount.option && is_covered == is_late && is_unchanged(path)) {
                strv_add_all(options, WORDS(mount.option, mount.source, path));
                strv_add(placed, path);
            }
        }
        if (!is_late)
            strv_add_all(options, WORDS("--proc", "/proc", "--dev", "/dev"));
    }
}

/* With no supervisor, something that cannot be opened is mounted over each: a device on a mount
 * that allows none, or an empty folder that gives no rights. */
static void cover_hidden_entries(struct strv *options, const struct sandbox *sandbox,
                                 const struct sandbox_policy *policy)
{
    AUTO_STRV hidden = sandbox_policy_hidden_entries(policy);
    STRV_FOREACH (path, &hidden) {
        if (!is_unchanged(path))
            continue;
        if (!path_is_folder(path)) {
            strv_add_all(options, WORDS("--ro-bind", "/dev/null", path));
            continue;
        }
        strv_add_all(options, WORDS("--tmpfs", path));
        if (!sandbox->has_old_helper)
            strv_add_all(options, WORDS("--chmod", "0", path));
        strv_add_all(options, WORDS("--remount-ro", path));
    }
}

static void add_mounts(struct strv *options, const struct sandbox *sandbox,
                       const struct sandbox_policy *policy)
{
    const struct sandbox_shared *shared = &policy->shared;
    AUTO_STRV placed = {0};
    add_grants(options, &placed, sandbox, policy);
    STRV_FOREACH (link, &policy->links) {
        AUTO_FREE char *target = path_read_link(link);
        if (target && !is_mounted(policy, link)) {
            strv_add_all(options, WORDS("--symlink", target, link));
            strv_add(&placed, link);
        }
    }
    if (!sandbox->has_old_helper)
        close_folders_above(options, policy, &placed);
    if (!is_supervised(sandbox, policy))
        cover_hidden_entries(options, sandbox, policy);
    /* Otherwise a write outside the grants would succeed, into memory, and vanish. For root,
     * /proc holds kernel settings that take no capability to change. And through its mem files,
     * a command could take over bwrap's first process, which no supervisor watches. */
    strv_add_all(options, WORDS("--remount-ro", "/dev", "--remount-ro", "/proc"));
    if (shared->only_reads && shared->tmp)
        strv_add_all(options, WORDS("--remount-ro", shared->tmp));
    if (!strv_has(&placed, "/"))
        strv_add_all(options, WORDS("--remount-ro", "/"));
}

/* A folder outside the grants is missing, so `cd` fails, and the next line of a script would upload
 * or delete the folder that it was in before. With no supervisor to stop that, bash gets a `cd`
 * that still fails, but leaves it in the last closed folder on the way, where nothing can be read
 * or changed. The next `cd` starts from where the script was. */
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

/* Has this program start the command, as inside.h describes. */
static bool put_under_supervisor(struct sandbox *sandbox, const struct sandbox_policy *policy,
                                 struct sandbox_launch *launch)
{
    static const char *const own_mounts[] = {"/proc", "/dev", NULL};
    const struct buf *filter = seccomp_filter_for(sandbox, policy, SUPERVISE_FILES_AND_STATS);
    AUTO_FREE char *filter_fd = filter ? hand_over(launch, filter) : NULL;
    struct supervisor_options supervision = {.has_own_mounts = true, .also_readable = own_mounts};
    if (!filter_fd || !sandbox_launch_supervise(launch, supervision))
        return false;
    int socket = fd_map_limit(&launch->fds);
    fd_map_set(&launch->fds, socket, launch->to_keeper);
    AUTO_FREE char *socket_fd = text_format("%d", socket);
    sandbox_launch_wrap(launch, sandbox->self, WORDS(SANDBOX_ENTER_COMMAND, filter_fd, socket_fd));
    return true;
}

int sandbox_enter_main(const char *const *arguments, const char *const *env)
{
    AUTO_STRV restored = {0};
    for (; *env; env++)
        if (text_starts(*env, SANDBOX_ENTER_PREFIX) &&
            !text_starts(*env, SANDBOX_ENTER_PREFIX "PWD="))
            strv_add(&restored, *env + strlen(SANDBOX_ENTER_PREFIX));
        else if (text_starts(*env, "PWD="))
            strv_add(&restored, *env);
    int filter_fd = (int)strtol(arguments[0], NULL, 10),
        socket = (int)strtol(arguments[1], NULL, 10);
    AUTO_BUF filter = {0};
    while (fd_read_some(filter_fd, &filter) > 0)
        continue;
    if (seccomp_filter_enter(&filter, socket)) {
        close(filter_fd);
        close(socket);
        environ = (char **)strv_items(&restored);
        execvp(arguments[2], (char *const *)arguments + 2);
    }
    AUTO_FREE char *problem = text_errno("cannot run %s", arguments[2]);
    fprintf(stderr, "aws-mcp: %s\n", problem);
    return SANDBOX_EXIT_NOT_RUN;
}

static void listen_inside(const struct sandbox *sandbox, struct sandbox_launch *launch)
{
    int number = fd_map_limit(&launch->fds);
    fd_map_set(&launch->fds, number, launch->feed);
    AUTO_FREE char *feed_fd = text_format("%d", number);
    sandbox_launch_wrap(launch, sandbox->self, WORDS(SANDBOX_LISTEN_COMMAND, feed_fd));
}

static char *bubblewrap_prepare(struct sandbox *sandbox, const struct sandbox_policy *policy,
                                struct sandbox_launch *launch)
{
    const struct buf *filter = seccomp_filter_for(sandbox, policy, SUPERVISE_NOTHING);
    AUTO_FREE char *filter_fd = filter ? hand_over(launch, filter) : NULL;
    if (!filter_fd ||
        (is_supervised(sandbox, policy) && !put_under_supervisor(sandbox, policy, launch)))
        return text_errno("cannot prepare the seccomp filter");
    if (policy->proxy.is_open && !launch->is_supervised)
        listen_inside(sandbox, launch);

    AUTO_STRV options = strv_of(WORDS("--unshare-user-try", "--unshare-pid", "--unshare-ipc",
                                      "--cap-drop", "ALL", "--seccomp", filter_fd));
    if (!policy->network)
        strv_add(&options, "--unshare-net");
    add_mounts(&options, sandbox, policy);
    if (sandbox->why_unsupervised)
        add_careful_cd(&options);
    strv_add_all(&options, WORDS("--chdir", launch->folder));
    /* bwrap starts unconfined, so it must not get the command's LD_PRELOAD. The options go
     * through a descriptor because any user can read a command line. */
    STRV_FOREACH (entry, &launch->env) {
        AUTO_FREE char *name = env_entry_name(entry);
        AUTO_FREE char *passed =
            text_format("%s%s", launch->is_supervised ? SANDBOX_ENTER_PREFIX : "", name);
        strv_add_all(&options, WORDS("--setenv", passed, text_after(entry, "=")));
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
    sandbox->has_old_helper = !sandbox->has_old_helper;
    if (sandbox->has_old_helper)
        return true;
    if (sandbox->why_unsupervised)
        return false;
    sandbox->why_unsupervised = text_copy("the supervisor failed its trial, as before Linux 5.9");
    return true;
}

static void bubblewrap_list_gaps(const struct sandbox *sandbox, struct strv *gaps)
{
    strv_add(gaps, "Under bubblewrap a file outside the grants looks missing, not forbidden.");
    if (sandbox->has_old_helper)
        strv_add(gaps, "Before version 0.5 it cannot close the folders above the grants, so your "
                       "home folder seems to hold only what is granted.");
    if (sandbox->why_unsupervised)
        strv_adopt(gaps, text_format("Commands have a /tmp of their own, and no local sockets, "
                                     "which Terraform needs, because %s.",
                                     sandbox->why_unsupervised));
    if (sandbox->why_unsupervised && geteuid() == 0)
        strv_add(gaps, "As root, a command can change the mode of /dev/null and the like.");
}

const struct sandbox_backend bubblewrap_backend = {
    .name = "bubblewrap",
    .hides_ungranted = true,
    .unsupervised_proxy_way = PROXY_BY_OWN_LOOPBACK,
    .open = bubblewrap_open,
    .prepare = bubblewrap_prepare,
    .ask_for_less = bubblewrap_ask_for_less,
    .supervise = supervisor_start,
    .list_gaps = bubblewrap_list_gaps,
};
