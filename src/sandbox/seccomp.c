#include "sandbox/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/fscrypt.h>
#include <linux/fsverity.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/mem.h"

enum { SOCKET_TYPE_MASK = 0xF, LANDLOCK_ABI_TRUNCATE = 3, WAIT_KILLABLE_RECV = 1 << 5 };
/* Too new for a distribution's headers. They have the same numbers on every processor. */
enum { CALL_SETXATTRAT = 463, CALL_REMOVEXATTRAT = 466, CALL_FILE_SETATTR = 469 };

static const char *const refused_calls[] = {
    "ptrace",
    "process_vm_readv",
    "process_vm_writev",
    "pidfd_getfd",
    "keyctl",
    "add_key",
    "request_key",
    "bpf",
    "perf_event_open",
    "userfaultfd",
    "unshare",
    "setns",
    "mount",
    "open_by_handle_at",
    "shmget",
    "shmat",
    "shmctl",
    "msgget",
    "msgsnd",
    "msgrcv",
    "msgctl",
    "semget",
    "semop",
    "semtimedop",
    "semctl",
    "mq_open",
    "mq_unlink",
    NULL,
};

/* Their arguments are out of a filter's sight. Libraries fall back to the older calls on ENOSYS. */
static const char *const absent_calls[] = {"io_uring_setup", "io_uring_enter", "clone3", NULL};

struct filter_builder {
    scmp_filter_ctx context;
    int error;
};

static void add_rule(struct filter_builder *builder, uint32_t action, int call,
                     const struct scmp_arg_cmp *condition)
{
    int result =
        seccomp_rule_add_array(builder->context, action, call, condition != NULL, condition);
    if (result < 0)
        builder->error = -result;
}

static void refuse_if(struct filter_builder *builder, int error, const char *name,
                      const struct scmp_arg_cmp *condition)
{
    add_rule(builder, SCMP_ACT_ERRNO((unsigned)error), seccomp_syscall_resolve_name(name),
             condition);
}

static void refuse_bits(struct filter_builder *builder, const char *name, unsigned argument,
                        scmp_datum_t mask, scmp_datum_t bits)
{
    refuse_if(builder, EPERM, name, &SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, bits));
}

/* Closing such a socket waits, and a program could pass it to the server to close. */
static void ignore_lingering(struct filter_builder *builder)
{
    int result = seccomp_rule_add(builder->context, SCMP_ACT_ERRNO(0), SCMP_SYS(setsockopt), 2,
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, SOL_SOCKET),
                                  SCMP_A2(SCMP_CMP_MASKED_EQ, UINT32_MAX, SO_LINGER));
    if (result < 0)
        builder->error = -result;
}

static void refuse_sockets(struct filter_builder *builder, const struct sandbox *sandbox,
                           const struct sandbox_policy *policy)
{
    bool may_be_local = policy->network && (sandbox->has_own_sockets || policy->local_sockets);
    if (policy->proxy.is_open && sandbox_is_supervised(sandbox)) {
        /* The supervisor makes the sockets. A refusal in this filter, or in any other, would win
         * over the rule that passes the call to the supervisor. */
    } else if (policy->network || policy->proxy.is_open) {
        for (scmp_datum_t family = 0; family < AF_INET6; family++)
            if (family != AF_INET && (family != AF_UNIX || !may_be_local))
                refuse_if(builder, EACCES, "socket", &SCMP_A0(SCMP_CMP_EQ, family, 0));
        refuse_if(builder, EACCES, "socket", &SCMP_A0(SCMP_CMP_GT, AF_INET6, 0));
        if (!policy->network)
            ignore_lingering(builder);
    } else {
        refuse_if(builder, EACCES, "socket", NULL);
    }
    /* One end of a datagram pair can still send to any path. SOCK_RAW gives such a pair too. */
    refuse_if(builder, EPERM, "socketpair", &SCMP_A0(SCMP_CMP_NE, AF_UNIX, 0));
    refuse_bits(builder, "socketpair", 1, SOCKET_TYPE_MASK, SOCK_DGRAM);
    refuse_bits(builder, "socketpair", 1, SOCKET_TYPE_MASK, SOCK_RAW);
}

/* Early Landlock lets a file be emptied without being opened for writing. */
static void refuse_truncation(struct filter_builder *builder)
{
    refuse_if(builder, EPERM, "truncate", NULL);
    refuse_if(builder, ENOSYS, "openat2", NULL);
    for (unsigned mode = O_RDONLY; mode <= O_ACCMODE; mode += O_ACCMODE) {
        refuse_bits(builder, "open", 1, O_ACCMODE | O_TRUNC, mode | O_TRUNC);
        refuse_bits(builder, "openat", 2, O_ACCMODE | O_TRUNC, mode | O_TRUNC);
    }
}

static void hold_for_supervisor(void *builder, struct supervisor_hold call)
{
    add_rule(builder, SCMP_ACT_NOTIFY, call.number,
             call.mask ? &SCMP_CMP(call.argument, SCMP_CMP_MASKED_EQ, call.mask, call.value)
                       : NULL);
}

/* btrfs and bcachefs make and remove folders by ioctl, on a descriptor that only reads, and
 * Landlock does not see it. Of btrfs's requests, 9 and 13 are left: cp clones a file's content with
 * them. */
static void refuse_subvolumes(struct filter_builder *builder)
{
    enum { BTRFS = 0x9400, BCACHEFS = 0xBC00, TYPE_AND_NUMBER = 0xFFFF };
    static const struct {
        unsigned first, count;
    } ranges[] = {{BTRFS, 8},         {BTRFS + 8, 1},   {BTRFS + 10, 2},  {BTRFS + 12, 1},
                  {BTRFS + 14, 2},    {BTRFS + 16, 16}, {BTRFS + 32, 32}, {BTRFS + 64, 64},
                  {BTRFS + 128, 128}, {BCACHEFS, 256}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        refuse_bits(builder, "ioctl", 1, TYPE_AND_NUMBER & ~(ranges[i].count - 1), ranges[i].first);
}

static void add_supervised_calls(struct filter_builder *builder, enum supervisor_scope scope,
                                 bool has_proxy)
{
    supervisor_list_holds(scope, has_proxy, hold_for_supervisor, builder);
    if (scope >= SUPERVISE_FILES) {
        refuse_if(builder, ENOSYS, "openat2", NULL); /* its flags are out of a filter's sight */
        /* The supervisor could not read the paths of an undumpable program, such as gpg. The jail
         * has no ptrace for it to hide from, so the call seems to succeed and does nothing. */
        refuse_if(builder, 0, "prctl", &SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, PR_SET_DUMPABLE));
    }
    /* Other ways to such changes. Programs fall back from the first, and hardly use the second. */
    static const int newer_forms[] = {CALL_SETXATTRAT, CALL_REMOVEXATTRAT, CALL_FILE_SETATTR};
    static const unsigned rare_requests[] = {FS_IOC_SETVERSION, FS_IOC_ENABLE_VERITY,
                                             FS_IOC_SET_ENCRYPTION_POLICY};
    for (size_t i = 0; i < COUNT_OF(newer_forms); i++)
        add_rule(builder, SCMP_ACT_ERRNO(ENOSYS), newer_forms[i], NULL);
    for (size_t i = 0; i < COUNT_OF(rare_requests); i++)
        refuse_bits(builder, "ioctl", 1, UINT32_MAX, rare_requests[i]);
    /* Once the keeper is dead, a listener of the jail's own could let the held calls through. */
    refuse_bits(builder, "seccomp", 1, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                SECCOMP_FILTER_FLAG_NEW_LISTENER);
}

static void add_rules(struct filter_builder *builder, const struct sandbox *sandbox,
                      const struct sandbox_policy *policy, enum supervisor_scope scope)
{
    for (const char *const *name = refused_calls; *name; name++)
        refuse_if(builder, EPERM, *name, NULL);
    for (const char *const *name = absent_calls; *name; name++)
        refuse_if(builder, ENOSYS, *name, NULL);
    refuse_sockets(builder, sandbox, policy);
    refuse_subvolumes(builder);
    refuse_bits(builder, "clone", 0, CLONE_NEWUSER, CLONE_NEWUSER);
    refuse_bits(builder, "ioctl", 1, UINT32_MAX, TIOCSTI);
    refuse_bits(builder, "ioctl", 1, UINT32_MAX, TIOCLINUX);
    refuse_if(builder, EPERM, "prlimit64", &SCMP_A0(SCMP_CMP_NE, 0, 0));
    if (sandbox->abi && sandbox->abi < LANDLOCK_ABI_TRUNCATE && scope < SUPERVISE_FILES)
        refuse_truncation(builder);
    if (scope != SUPERVISE_NOTHING)
        add_supervised_calls(builder, scope, policy->proxy.is_open);
}

static int export_program(scmp_filter_ctx context, struct buf *program)
{
    AUTO_FD file = memfd_create("seccomp", MFD_CLOEXEC);
    int result = file < 0 ? -errno : seccomp_export_bpf(context, file);
    if (result < 0)
        return -result;
    lseek(file, 0, SEEK_SET);
    while (fd_read_some(file, program) > 0)
        continue;
    return program->len ? 0 : EIO;
}

const struct buf *seccomp_filter_for(struct sandbox *sandbox, const struct sandbox_policy *policy,
                                     enum supervisor_scope scope)
{
    int kind = policy->network ? 1 + policy->local_sockets : policy->proxy.is_open ? 3 : 0;
    struct buf *program = &sandbox->filters[scope][kind];
    if (program->len)
        return program;
    struct filter_builder builder = {.context = seccomp_init(SCMP_ACT_ALLOW)};
    if (!builder.context)
        return NULL;
    /* A tree in place of a list: at each load the kernel runs it for every system call. */
    seccomp_attr_set(builder.context, SCMP_FLTATR_CTL_OPTIMIZE, 2);
    add_rules(&builder, sandbox, policy, scope);
    int error = builder.error ? builder.error : export_program(builder.context, program);
    seccomp_release(builder.context);
    errno = error;
    return error ? NULL : program;
}

bool seccomp_filter_enter(const struct buf *filter, int to_keeper)
{
    struct sock_fprog program = {.len = (unsigned short)(filter->len / sizeof(struct sock_filter)),
                                 .filter = (void *)filter->data};
    if (to_keeper < 0)
        return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0;
    /* From Linux 5.19, a signal does not interrupt a call that the supervisor is making. */
    unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
    AUTO_FD listener =
        (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE_RECV, &program);
    if (listener < 0 && errno == EINVAL)
        listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    return listener >= 0 && fd_send(to_keeper, "+", 1, &listener, 1) == 1;
}
