/* Calls that the kernel can judge. The supervisor sees them to learn what is refused, and how
 * processes end. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"
#include "sandbox/supervisor/calls.h"

/* For the calls whose first two arguments name a file. */
static bool find(struct jail *jail, const struct caller *caller, __u64 flags, struct lookup *found)
{
    const __u64 *arguments = caller->call.data.args;
    struct jail_name name = {(int)arguments[0], arguments[1],
                             flags & AT_SYMLINK_NOFOLLOW ? LOOKUP_NO_FOLLOW : LOOKUP_FOLLOW,
                             flags & AT_EMPTY_PATH};
    return jail_find(jail, caller, name, found) && found->file >= 0;
}

static int serve_exec(struct jail *jail, const struct caller *caller)
{
    AUTO_LOOKUP(program);
    if (!find(jail, caller, caller->call.data.args[4], &program))
        return CALL_CONTINUES;
    if (!jail_allows(jail, caller, &program, JAIL_READS))
        return CALL_FAILS;
    pipes_note_start(&jail->pipes, caller);
    return CALL_CONTINUES;
}

static int serve_exit(struct jail *jail, const struct caller *caller)
{
    int status = (int)(caller->call.data.args[0] & 0xFF);
    pipes_note_exit(&jail->pipes, caller, status);
    sockets_note_exit(&jail->sockets, caller, status);
    return CALL_CONTINUES;
}

static int give_channel(struct jail *jail, const struct caller *caller)
{
    return jail->channel < 0 ? call_fails_with(EBADF)
                             : caller_give(caller, jail->channel, O_CLOEXEC);
}

/* A signal that comes before the supervisor has taken a call interrupts that call, unless its
 * handler restarts calls. Most programs then report an error. But dash and busybox would take a
 * file for missing whenever a child of theirs ends, so their handler for SIGCHLD is made to restart
 * calls. */
static int serve_child_handler(struct jail *jail, const struct caller *caller)
{
    /* The C library has put the kernel's form on its stack: the handler, and then the flags. */
    uint64_t action = caller->call.data.args[1], flags_at = action + sizeof(void *);
    unsigned long flags;
    if (!action || !caller_read(caller, flags_at, &flags, sizeof flags) || flags & SA_RESTART)
        return CALL_CONTINUES;
    AUTO_FREE char *program = caller_program(caller);
    if (text_is_one_of(program, WORDS("dash", "busybox", "sh")))
        caller_write(caller, flags_at, &(unsigned long){flags | SA_RESTART}, sizeof flags);
    return CALL_CONTINUES;
}

const struct held_call process_calls[] = {
    {{SYS_rt_sigaction, 0, UINT32_MAX, SIGCHLD}, serve_child_handler},
    {{SYS_execveat}, serve_exec},
    {{SYS_exit_group}, serve_exit},
    {{SYS_ioctl, 1, UINT32_MAX, SUPERVISOR_ASK_FOR_CHANNEL}, give_channel},
    {{0}},
};

static int serve_stat(struct jail *jail, const struct caller *caller)
{
    AUTO_LOOKUP(found);
    find(jail, caller, caller->call.data.args[caller->call.data.nr == SYS_statx ? 2 : 3], &found);
    return CALL_CONTINUES;
}

/* The jail's mount would say that nothing in the workspace can be written. */
static int serve_access(struct jail *jail, const struct caller *caller)
{
    const __u64 *arguments = caller->call.data.args;
    int mode = (int)arguments[2];
    AUTO_LOOKUP(found);
    if (!find(jail, caller, arguments[3], &found) || !(mode & W_OK))
        return CALL_CONTINUES;
    enum sandbox_verdict verdict = sandbox_policy_judge(jail->policy, found.path, SANDBOX_WRITE);
    if (verdict == SANDBOX_CLOSED || verdict == SANDBOX_PROTECTED)
        return CALL_CONTINUES;
    AUTO_FD changeable = jail_open_to_change(jail, found.file);
    AUTO_FREE char *name = lookup_name_of(changeable);
    return access(name, mode);
}

/* A closed folder is missing, so `cd` would fail where a terminal's succeeds. The next line of a
 * script would then upload or delete the folder that it was in before. */
static int serve_chdir(struct jail *jail, const struct caller *caller)
{
    AUTO_LOOKUP(folder);
    jail_find(jail, caller, (struct jail_name){AT_FDCWD, caller->call.data.args[0]}, &folder);
    if (folder.is_left_out_folder && caller_still_waits(caller))
        kill((pid_t)caller->call.pid, SIGKILL);
    return CALL_CONTINUES;
}

const struct held_call stat_calls[] = {
    /* With this flag, the C library asks about a descriptor. */
    {{SYS_newfstatat, .argument = 3, .mask = AT_EMPTY_PATH}, serve_stat},
    {{SYS_statx, .argument = 2, .mask = AT_EMPTY_PATH}, serve_stat},
    {{CALL_FACCESSAT2}, serve_access},
    {{SYS_chdir}, serve_chdir},
    {{0}},
};
