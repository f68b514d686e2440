/* Landlock with a seccomp filter and a supervisor. The constants are spelled out here, because a
 * distribution's header is often older than its kernel. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/text.h"
#include "sandbox/backend.h"
#include "sandbox/narrowing.h"
#include "sandbox/seccomp.h"

enum {
    FS_EXECUTE = 1 << 0,
    FS_WRITE_FILE = 1 << 1,
    FS_READ_FILE = 1 << 2,
    FS_READ_DIR = 1 << 3,
    FS_MAKE_CHAR = 1 << 6,
    FS_MAKE_BLOCK = 1 << 11,
    FS_FIRST_ABI = (1 << 13) - 1,
    FS_REFER = 1 << 13,
    FS_TRUNCATE = 1 << 14,
    FS_IOCTL_DEV = 1 << 15,
    FS_RESOLVE_UNIX = 1 << 16,
    NET_TCP = 1 << 0 | 1 << 1,
    NET_UDP = 1 << 2 | 1 << 3,
    SCOPE_ABSTRACT_SOCKETS = 1 << 0,
    SCOPE_SIGNALS = 1 << 1,

    FOR_FILES = FS_EXECUTE | FS_WRITE_FILE | FS_READ_FILE | FS_TRUNCATE | FS_IOCTL_DEV,
    TO_READ = FS_READ_FILE | FS_READ_DIR,
    TO_WRITE =
        (FS_FIRST_ABI | FS_REFER | FS_TRUNCATE) & ~(FS_EXECUTE | FS_MAKE_CHAR | FS_MAKE_BLOCK),
    TO_USE_DEVICE = FS_READ_FILE | FS_WRITE_FILE | FS_IOCTL_DEV,
};
enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1, ABI_REFER = 2, ABI_SCOPES = 6, ABI_SOCKETS = 9 };

struct ruleset_attr {
    uint64_t fs, net, scopes;
};

struct path_rule {
    uint64_t allowed;
    int32_t fd;
} __attribute__((packed));

static const struct {
    int abi;
    struct ruleset_attr adds;
} abi_history[] = {
    {1, {.fs = FS_FIRST_ABI}},
    {ABI_REFER, {.fs = FS_REFER}},
    {3, {.fs = FS_TRUNCATE}},
    {4, {.net = NET_TCP}},
    {5, {.fs = FS_IOCTL_DEV}},
    {ABI_SCOPES, {.scopes = SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS}},
    {ABI_SOCKETS, {.fs = FS_RESOLVE_UNIX}},
    {10, {.net = NET_UDP}},
};

#define DEVICES                                                                                    \
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/ptmx",             \
        "/dev/pts/ptmx"
/* The rest of /proc stays closed: it shows the arguments of every process. */
#define MACHINE_FACTS "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"
static const char *const open_to_all[] = {DEVICES, MACHINE_FACTS, NULL};

/* The keys of a launch's held descriptors. */
enum { JAIL_RULESET, KEEPER_RULESET };

struct ruleset {
    int fd;
    uint64_t handled;
};

static char *landlock_open(struct sandbox *sandbox)
{
    int abi = (int)syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
    if (abi < 1)
        return text_errno("this kernel does not offer Landlock");
    sandbox->abi = sandbox->max_abi && sandbox->max_abi < abi ? sandbox->max_abi : abi;
    /* From this ABI on, sockets that were made outside the jail can be refused. */
    sandbox->has_own_sockets = sandbox->abi >= ABI_SOCKETS;
    sandbox->why_unsupervised = supervisor_obstacle();
    sandbox->can_narrow = !sandbox->why_unsupervised && !narrowing_is_marked(0);
    return NULL;
}

static bool add_rule(const struct ruleset *ruleset, const char *path, uint64_t allowed)
{
    /* Policy paths hold no link, so one found now was planted, and grants nothing. */
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    AUTO_FD fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return errno == ENOENT || errno == ELOOP || errno == EACCES || errno == ENOTDIR;
    if (!S_ISDIR(status.st_mode))
        allowed &= FOR_FILES;
    struct path_rule rule = {.allowed = allowed & ruleset->handled, .fd = fd};
    return syscall(SYS_landlock_add_rule, ruleset->fd, RULE_PATH_BENEATH, &rule, 0) == 0;
}

static bool add_rules(const struct ruleset *ruleset, const char *const *paths, uint64_t allowed)
{
    while (*paths && add_rule(ruleset, *paths, allowed))
        paths++;
    return !*paths;
}

/* It has the rules that every jail and keeper shares. Its `fd` is -1 on failure. */
static struct ruleset open_ruleset(struct sandbox_launch *launch, int key,
                                   struct ruleset_attr handled, const struct sandbox_policy *policy)
{
    struct ruleset ruleset = {
        .fd = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0),
        .handled = handled.fs,
    };
    if (ruleset.fd >= 0)
        fd_map_set(&launch->held, key, ruleset.fd);
    if (ruleset.fd < 0 ||
        !add_rules(&ruleset, strv_items(&policy->readable), TO_READ | FS_EXECUTE) ||
        !add_rules(&ruleset, WORDS(DEVICES), TO_USE_DEVICE) ||
        !add_rules(&ruleset, strv_items(&policy->terminals), TO_USE_DEVICE) ||
        !add_rules(&ruleset, WORDS(policy->terminals.count ? "/dev/tty" : NULL), TO_USE_DEVICE) ||
        !add_rules(&ruleset, WORDS(MACHINE_FACTS), TO_READ))
        ruleset.fd = -1;
    return ruleset;
}

/* Each of the shared folders and grants as a whole. */
static bool grant_all(const struct ruleset *ruleset, const struct sandbox_policy *policy)
{
    const struct sandbox_shared *shared = &policy->shared;
    uint64_t to_run = policy->run_writable ? FS_EXECUTE : 0;
    AUTO_STRV writable = sandbox_policy_list(policy, SANDBOX_WRITE);
    return ruleset->fd >= 0 && add_rules(ruleset, strv_items(&writable), TO_WRITE | to_run) &&
           add_rules(ruleset, WORDS(shared->workspace, shared->tmp), TO_READ | to_run);
}

/* The supervisor does the rest. But it cannot start a program in another's place, and the kernel
 * runs only what it lets the jail read. */
static bool grant_under_supervisor(const struct ruleset *ruleset,
                                   const struct sandbox_policy *policy)
{
    const struct sandbox_shared *shared = &policy->shared;
    uint64_t to_run = policy->run_writable ? FS_EXECUTE : 0;
    bool is_added = ruleset->fd >= 0;
    STRV_FOREACH (grant, &policy->writable)
        is_added = is_added &&
                   add_rule(ruleset, grant,
                            (sandbox_kernel_writes(policy, grant) ? TO_WRITE : TO_READ) | to_run);
    return is_added && (!to_run || add_rules(ruleset, WORDS(shared->workspace, shared->tmp),
                                             FS_READ_FILE | FS_EXECUTE));
}

static bool kernel_judges_reads(const struct sandbox_policy *policy)
{
    const struct sandbox_shared *shared = &policy->shared;
    bool opens_hidden =
        shared->only_reads && sandbox_covering(&policy->readable, shared->workspace);
    return !policy->run_writable && !opens_hidden;
}

/* The keeper gets the shared folders whole, and what the supervisor needs to read callers and to
 * open new terminals. A fault in it gives a command no more than that. The jail's rules then nest
 * inside the keeper's, which lets the supervisor read it. */
static bool prepare_keeper(struct sandbox_launch *launch, uint64_t handled,
                           const struct sandbox_policy *policy)
{
    struct ruleset_attr files = {.fs = handled & ~(uint64_t)(FS_EXECUTE | FS_RESOLVE_UNIX)};
    struct ruleset ruleset = open_ruleset(launch, KEEPER_RULESET, files, policy);
    return grant_all(&ruleset, policy) && add_rule(&ruleset, "/proc", TO_READ) &&
           add_rule(&ruleset, "/dev/pts", TO_USE_DEVICE) &&
           add_rules(&ruleset, WORDS(policy->shared.tmp_record), TO_WRITE);
}

static struct ruleset_attr handled_for(const struct sandbox *sandbox,
                                       const struct sandbox_policy *policy)
{
    struct ruleset_attr handled = {0};
    for (size_t i = 0; i < COUNT_OF(abi_history) && abi_history[i].abi <= sandbox->abi; i++) {
        handled.fs |= abi_history[i].adds.fs;
        handled.net |= policy->network ? 0 : abi_history[i].adds.net;
        handled.scopes |= abi_history[i].adds.scopes;
    }
    if (policy->local_sockets) {
        handled.fs &= ~(uint64_t)FS_RESOLVE_UNIX;
        handled.scopes &= ~(uint64_t)SCOPE_ABSTRACT_SOCKETS;
    }
    return handled;
}

static char *landlock_prepare(struct sandbox *sandbox, const struct sandbox_policy *policy,
                              struct sandbox_launch *launch)
{
    struct ruleset_attr handled = handled_for(sandbox, policy);
    enum supervisor_scope scope = sandbox->why_unsupervised  ? SUPERVISE_NOTHING
                                  : policy->shared.workspace ? SUPERVISE_FILES
                                                             : SUPERVISE_ATTRIBUTES;
    struct ruleset ruleset = open_ruleset(launch, JAIL_RULESET, handled, policy);
    if (scope == SUPERVISE_FILES ? !grant_under_supervisor(&ruleset, policy) ||
                                       !prepare_keeper(launch, handled.fs, policy)
                                 : !grant_all(&ruleset, policy))
        return text_errno("cannot make a Landlock ruleset");
    struct supervisor_options supervision = {.kernel_judges_reads = kernel_judges_reads(policy),
                                             .also_readable = open_to_all};
    supervision.kernel_judges_narrow_reads = policy->narrow && kernel_judges_reads(policy->narrow);
    if (scope != SUPERVISE_NOTHING && !sandbox_launch_supervise(launch, supervision))
        return text_errno("cannot reach the supervisor");
    launch->filter = seccomp_filter_for(sandbox, policy, scope);
    return launch->filter ? NULL : text_errno("cannot compile the seccomp filter");
}

static int landlock_open_narrow_ruleset(const struct sandbox *sandbox,
                                        const struct sandbox_policy *narrow)
{
    __attribute__((cleanup(sandbox_launch_free))) struct sandbox_launch holder = {0};
    struct ruleset ruleset =
        open_ruleset(&holder, JAIL_RULESET, handled_for(sandbox, narrow), narrow);
    return grant_under_supervisor(&ruleset, narrow) ? fcntl(ruleset.fd, F_DUPFD_CLOEXEC, 0) : -1;
}

/* With no_new_privs set, not even root gets them back from an exec. */
static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capset, &header, none) == 0;
}

static bool restrict_to(int ruleset)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}

static bool landlock_confine_keeper(const struct sandbox_launch *launch)
{
    int ruleset = fd_map_get(&launch->held, KEEPER_RULESET);
    return ruleset < 0 || restrict_to(ruleset);
}

static bool landlock_enter(const struct sandbox_launch *launch)
{
    return restrict_to(fd_map_get(&launch->held, JAIL_RULESET)) && drop_capabilities() &&
           seccomp_filter_enter(launch->filter, launch->is_supervised ? launch->to_keeper : -1);
}

static bool landlock_stops_signals(const struct sandbox *sandbox)
{
    return sandbox->abi >= ABI_SCOPES;
}

static void landlock_list_gaps(const struct sandbox *sandbox, struct strv *gaps)
{
    strv_add(gaps, "Landlock does not hide whether a file exists or its size.");
    if (sandbox->why_unsupervised)
        strv_adopt(gaps, text_format("Here a command can change the mode, times and extended "
                                     "attributes of any file that is yours, and cannot use /tmp, "
                                     "because %s. The bubblewrap backend has neither limit.",
                                     sandbox->why_unsupervised));
    if (sandbox->why_unsupervised)
        strv_add(gaps, "Here only aws and boto3 can reach AWS. With bubblewrap, most SDKs can.");
    if (!landlock_stops_signals(sandbox))
        strv_add(gaps, "Before ABI 6 (Linux 6.12) Landlock cannot stop signals to your other "
                       "processes, this server among them. The bubblewrap backend can.");
    if (sandbox->abi < ABI_REFER)
        strv_add(gaps, "With ABI 1 a rename or hard link across folders fails; mv copies instead.");
}

const struct sandbox_backend landlock_backend = {
    .name = "landlock",
    .open = landlock_open,
    .prepare = landlock_prepare,
    .confine_keeper = landlock_confine_keeper,
    .enter = landlock_enter,
    .supervise = supervisor_start,
    .open_narrow_ruleset = landlock_open_narrow_ruleset,
    .stops_signals = landlock_stops_signals,
    .list_gaps = landlock_list_gaps,
};
