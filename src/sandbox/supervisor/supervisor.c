#include "sandbox/supervisor/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "sandbox/seccomp.h"
#include "sandbox/supervisor/calls.h"

/* From Linux 6.6. The caller and the supervisor then take turns on one processor. */
#define NOTIF_SET_FLAGS _IOW('!', 4, __u64)
enum { SYNC_WAKE_UP = 1 };

/* An older form of a call. It is served as the newer form that has these arguments. */
enum { ARG0 = INT32_MIN, ARG1, ARG2, ARG3 };
static const struct older_form {
    int number, newer;
    int arguments[5]; /* each is ARGn for one of the older call's, or else a value */
} older_forms[] = {
    {SYS_execve, SYS_execveat, {AT_FDCWD, ARG0, ARG1, ARG2}},
    {SYS_faccessat, CALL_FACCESSAT2, {ARG0, ARG1, ARG2}},
#ifdef SYS_renameat
    {SYS_renameat, SYS_renameat2, {ARG0, ARG1, ARG2, ARG3}},
#endif
#ifdef SYS_open /* Newer processors never had these. */
    {SYS_open, SYS_openat, {AT_FDCWD, ARG0, ARG1, ARG2}},
    {SYS_creat, SYS_openat, {AT_FDCWD, ARG0, O_CREAT | O_WRONLY | O_TRUNC, ARG1}},
    {SYS_mkdir, SYS_mkdirat, {AT_FDCWD, ARG0, ARG1}},
    {SYS_mknod, SYS_mknodat, {AT_FDCWD, ARG0, ARG1, ARG2}},
    {SYS_symlink, SYS_symlinkat, {ARG0, AT_FDCWD, ARG1}},
    {SYS_link, SYS_linkat, {AT_FDCWD, ARG0, AT_FDCWD, ARG1}},
    {SYS_unlink, SYS_unlinkat, {AT_FDCWD, ARG0}},
    {SYS_rmdir, SYS_unlinkat, {AT_FDCWD, ARG0, AT_REMOVEDIR}},
    {SYS_rename, SYS_renameat2, {AT_FDCWD, ARG0, AT_FDCWD, ARG1}},
    {SYS_stat, SYS_newfstatat, {AT_FDCWD, ARG0, ARG1}},
    {SYS_lstat, SYS_newfstatat, {AT_FDCWD, ARG0, ARG1, AT_SYMLINK_NOFOLLOW}},
    {SYS_access, CALL_FACCESSAT2, {AT_FDCWD, ARG0, ARG1}},
#endif
};

static const struct {
    const struct held_call *calls;
    enum supervisor_scope from_scope;
    bool needs_proxy;
} groups[] = {
    {opening_calls, SUPERVISE_FILES},        {stat_calls, SUPERVISE_FILES_AND_STATS},
    {entry_calls, SUPERVISE_FILES},          {process_calls, SUPERVISE_FILES},
    {attribute_calls, SUPERVISE_ATTRIBUTES}, {socket_calls, SUPERVISE_FILES, .needs_proxy = true},
};

/* The child of supervisor_obstacle(): it asks for a listener, and waits to have its memory read. */
static _Noreturn void be_tried(int channel)
{
    struct sock_filter allow_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct buf filter = {.data = (char *)&allow_all, .len = sizeof allow_all};
    int unread[2];
    prctl(PR_SET_DUMPABLE, 1, 0, 0, 0); /* as a program is after its exec */
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int error = os_socket_pair(unread) && seccomp_filter_enter(&filter, unread[0]) ? 0 : errno;
    fd_write_all(channel, &error, sizeof error);
    fd_poll(channel, POLLIN, -1);
    _exit(0);
}

char *supervisor_obstacle(void)
{
    if (sizeof(long) != sizeof(uint64_t))
        return text_copy("the system calls of a 32-bit system are not known to this program");
    int ends[2];
    if (!os_socket_pair(ends))
        return text_errno("cannot try it");
    AUTO_FD ours = ends[0];
    pid_t child = fork();
    if (child == 0) {
        fd_close(&ours);
        be_tried(ends[1]);
    }
    fd_close(&ends[1]);
    int error;
    if (child < 0 || read(ours, &error, sizeof error) != sizeof error)
        return text_errno("cannot try it");
    errno = error;
    if (error)
        return text_errno("seccomp gives no listener, as under WSL or LXD, which have their own");
    struct caller caller = {.call.pid = (__u32)child};
    if (!caller_read(&caller, (uintptr_t)&error, &error, sizeof error))
        return text_errno("a child's memory cannot be read, as with kernel.yama.ptrace_scope 2");
    return NULL;
}

static struct supervisor_hold in_older_form(struct supervisor_hold hold,
                                            const struct older_form *form)
{
    int source = form->arguments[hold.argument];
    if (source > ARG3)
        return (struct supervisor_hold){form->number};
    return (struct supervisor_hold){form->number, (unsigned)(source - ARG0), hold.mask, hold.value};
}

void supervisor_list_holds(enum supervisor_scope scope, bool has_proxy,
                           void (*hold)(void *arg, struct supervisor_hold call), void *arg)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        bool is_held = scope >= groups[i].from_scope && (has_proxy || !groups[i].needs_proxy);
        for (const struct held_call *call = groups[i].calls; is_held && call->serve; call++) {
            hold(arg, call->when);
            for (size_t j = 0; j < COUNT_OF(older_forms); j++)
                if (older_forms[j].newer == call->when.number)
                    hold(arg, in_older_form(call->when, &older_forms[j]));
        }
    }
}

static void put_in_newer_form(struct seccomp_data *call)
{
    const struct seccomp_data older = *call;
    for (const struct older_form *form = older_forms; form < older_forms + COUNT_OF(older_forms);
         form++) {
        if (form->number != older.nr)
            continue;
        call->nr = form->newer;
        for (size_t i = 0; i < COUNT_OF(form->arguments); i++)
            call->args[i] = form->arguments[i] > ARG3 ? (__u64)form->arguments[i]
                                                      : older.args[form->arguments[i] - ARG0];
    }
}

int supervisor_serve(struct jail *jail, struct caller *caller)
{
    struct seccomp_data *asked = &caller->call.data;
    put_in_newer_form(asked);
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (const struct held_call *call = groups[i].calls; call->serve; call++) {
            const struct supervisor_hold *when = &call->when;
            caller->details = call->details;
            caller->is_stat = groups[i].calls == stat_calls && asked->nr != SYS_chdir;
            if (when->number == asked->nr &&
                (asked->args[when->argument] & when->mask) == when->value)
                return call->serve(jail, caller);
        }
    }
    return call_fails_with(ENOSYS);
}

/* So that the thread can do no more for a caller than the caller could. */
static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3];
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {{0}};
    if (syscall(SYS_capget, &header, held) < 0)
        return false;
    /* This one only helps to read the caller, and supervisor_obstacle() had it too. */
    kept[0].permitted = kept[0].effective = held[0].effective & 1U << CAP_SYS_PTRACE;
    return syscall(SYS_capset, &header, kept) == 0;
}

struct supervisor {
    int listener;
    struct processor processor;
    struct jail jail;
};

/* Returns false once no process is left under the filter. */
static bool serve_next(struct supervisor *supervisor)
{
    struct caller caller = {supervisor->listener, &supervisor->processor};
    pipes_watch_until_ready(&supervisor->jail.pipes, caller.listener);
    if (ioctl(caller.listener, SECCOMP_IOCTL_NOTIF_RECV, &caller.call) < 0)
        return !(fd_poll(caller.listener, POLLIN, 0) & POLLHUP); /* or the caller was interrupted */
    if (!supervisor->jail.first_process)
        supervisor->jail.first_process = (pid_t)caller.call.pid;
    caller_begin(&caller);
    jail_begin_call(&supervisor->jail, &caller);
    caller_answer(&caller, supervisor_serve(&supervisor->jail, &caller));
    return true;
}

static void *serve_all(void *arg)
{
    AUTO_FREE struct supervisor *supervisor = arg;
    if (drop_capabilities())
        while (serve_next(supervisor))
            continue;
    fd_close(&supervisor->listener);
    jail_close(&supervisor->jail);
    return NULL;
}

bool supervisor_start(int listener, const struct sandbox_policy *policy,
                      const struct supervisor_options *supervision, struct supervisor_links links)
{
    if (chdir("/proc/self/fd") < 0)
        return false;
    ioctl(listener, NOTIF_SET_FLAGS, SYNC_WAKE_UP);
    struct supervisor *supervisor = mem_alloc(sizeof *supervisor);
    supervisor->listener = listener;
    jail_open(&supervisor->jail, policy, supervision, links);
    pthread_t thread;
    errno = pthread_create(&thread, NULL, serve_all, supervisor);
    return !errno;
}
