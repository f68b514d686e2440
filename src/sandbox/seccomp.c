#include "sandbox/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"

enum { SOCKET_TYPE_MASK = 0xF, LANDLOCK_ABI_TRUNCATE = 3 };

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

static void refuse_if(struct filter_builder *builder, int error, const char *name,
                      const struct scmp_arg_cmp *condition)
{
    int call = seccomp_syscall_resolve_name(name);
    int result = seccomp_rule_add_array(builder->context, SCMP_ACT_ERRNO((unsigned)error), call,
                                        condition != NULL, condition);
    if (result < 0)
        builder->error = -result;
}

static void refuse_bits(struct filter_builder *builder, const char *name, unsigned argument,
                        scmp_datum_t mask, scmp_datum_t bits)
{
    refuse_if(builder, EPERM, name, &SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, bits));
}

static void refuse_sockets(struct filter_builder *builder, bool network)
{
    if (network) {
        for (scmp_datum_t family = 0; family < AF_INET6; family++)
            if (family != AF_INET)
                refuse_if(builder, EACCES, "socket", &SCMP_A0(SCMP_CMP_EQ, family, 0));
        refuse_if(builder, EACCES, "socket", &SCMP_A0(SCMP_CMP_GT, AF_INET6, 0));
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

static void add_rules(struct filter_builder *builder, const struct sandbox *sandbox, bool network)
{
    for (const char *const *name = refused_calls; *name; name++)
        refuse_if(builder, EPERM, *name, NULL);
    for (const char *const *name = absent_calls; *name; name++)
        refuse_if(builder, ENOSYS, *name, NULL);
    refuse_sockets(builder, network);
    refuse_bits(builder, "clone", 0, CLONE_NEWUSER, CLONE_NEWUSER);
    refuse_bits(builder, "ioctl", 1, UINT32_MAX, TIOCSTI);
    refuse_bits(builder, "ioctl", 1, UINT32_MAX, TIOCLINUX);
    refuse_if(builder, EPERM, "prlimit64", &SCMP_A0(SCMP_CMP_NE, 0, 0));
    if (sandbox->abi && sandbox->abi < LANDLOCK_ABI_TRUNCATE)
        refuse_truncation(builder);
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

const struct buf *seccomp_filter_for(struct sandbox *sandbox, bool network)
{
    struct buf *program = &sandbox->filters[network];
    if (program->len)
        return program;
    struct filter_builder builder = {.context = seccomp_init(SCMP_ACT_ALLOW)};
    if (!builder.context)
        return NULL;
    add_rules(&builder, sandbox, network);
    int error = builder.error ? builder.error : export_program(builder.context, program);
    seccomp_release(builder.context);
    errno = error;
    return error ? NULL : program;
}

bool seccomp_filter_enter(const struct buf *filter)
{
    struct sock_fprog program = {.len = (unsigned short)(filter->len / sizeof(struct sock_filter)),
                                 .filter = (void *)filter->data};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) == 0;
}
