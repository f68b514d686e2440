#include "sandbox/supervisor/caller.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

/* No page is smaller, so a read up to such a boundary either works whole or not at all. */
enum { PIECE = 4096 };
enum { THREAD_STACK = 256 * KIB };

int call_fails_with(int error)
{
    errno = error;
    return CALL_FAILS;
}

static struct iovec in_caller(uint64_t address, size_t len)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's */
    return (struct iovec){.iov_base = (void *)(uintptr_t)address, .iov_len = len};
}

bool caller_read(const struct caller *caller, uint64_t address, void *bytes, size_t len)
{
    struct iovec here = {bytes, len}, there = in_caller(address, len);
    ssize_t got = process_vm_readv((pid_t)caller->call.pid, &here, 1, &there, 1, 0);
    if (got >= 0 && (size_t)got < len)
        errno = EFAULT;
    return got == (ssize_t)len;
}

bool caller_write(const struct caller *caller, uint64_t address, const void *bytes, size_t len)
{
    struct iovec here = {(void *)bytes, len}, there = in_caller(address, len);
    return caller_still_waits(caller) &&
           process_vm_writev((pid_t)caller->call.pid, &here, 1, &there, 1, 0) == (ssize_t)len;
}

char *caller_read_text(const struct caller *caller, uint64_t address, size_t limit)
{
    AUTO_FREE char *text = mem_resize(NULL, limit, 1);
    for (size_t len = 0, piece; len < limit; len += piece) {
        piece = PIECE - (address + len) % PIECE;
        piece = piece < limit - len ? piece : limit - len;
        if (!caller_read(caller, address + len, text + len, piece))
            return NULL;
        if (memchr(text + len, '\0', piece))
            return text_copy(text);
    }
    errno = ENAMETOOLONG;
    return NULL;
}

/* The last number on the line that begins with `name`. */
static long last_number(const char *status, const char *name, int base)
{
    const char *at = text_after(status, name);
    long number = -1;
    for (char *end; at && *at == '\t'; at = end)
        number = (long)strtoull(at, &end, base);
    return number;
}

bool caller_read_status(const struct caller *caller, struct caller_status *status)
{
    AUTO_FREE char *path = text_format("/proc/%u/status", caller->call.pid);
    AUTO_FD file = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_BUF text = {0};
    if (file < 0 || fd_read_some(file, &text) <= 0)
        return false;
    /* The thread's name comes first, and the kernel escapes a line break in it. */
    *status = (struct caller_status){
        .process = (pid_t)last_number(text.data, "\nTgid:", 10),
        .parent = (pid_t)last_number(text.data, "\nPPid:", 10),
        .process_in_jail = (pid_t)last_number(text.data, "\nNStgid:", 10),
        .umask = (mode_t)last_number(text.data, "\nUmask:", 8),
    };
    long pending = last_number(text.data, "\nSigPnd:", 16);
    if (last_number(text.data, "\nThreads:", 10) == 1)
        pending |= last_number(text.data, "\nShdPnd:", 16);
    status->has_signal = pending & ~last_number(text.data, "\nSigBlk:", 16);
    if (status->process_in_jail < 0)
        status->process_in_jail = status->process;
    return true;
}

char *caller_program(const struct caller *caller)
{
    AUTO_FREE char *link = text_format("/proc/%u/exe", caller->call.pid);
    AUTO_FREE char *program = path_read_link(link);
    return text_copy(program ? path_name(program) : "");
}

char *caller_terminal(const struct caller *caller)
{
    enum { TERMINAL_FIELD = 4, PTS_MAJOR = 136 };
    AUTO_FREE char *path = text_format("/proc/%u/stat", caller->call.pid);
    AUTO_BUF text = {0};
    AUTO_STRV fields =
        strv_split(file_read(path, PIECE, &text) ? strrchr(buf_text(&text), ')') : NULL, ") ");
    dev_t device = strtoul(strv_at(&fields, TERMINAL_FIELD), NULL, 10);
    return major(device) == PTS_MAJOR ? text_format("/dev/pts/%u", minor(device)) : NULL;
}

bool caller_still_waits(const struct caller *caller)
{
    return ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &caller->call.id) == 0;
}

bool caller_adopt_umask(const struct caller *caller)
{
    struct caller_status status;
    if (!caller_read_status(caller, &status))
        return false;
    umask(status.umask);
    return true;
}

void caller_answer(const struct caller *caller, int result)
{
    struct seccomp_notif_resp answer = {
        .id = caller->call.id,
        .val = result < 0 ? 0 : result,
        .error = result == CALL_FAILS ? -errno : 0,
        .flags = result == CALL_CONTINUES ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0,
    };
    if (result != CALL_IS_ANSWERED)
        ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

/* Holds the supervisor to the processor that it is on, and returns that. */
static const cpu_set_t *stay_for(struct processor *processor, pid_t thread)
{
    if (!processor->is_held) {
        CPU_ZERO(&processor->here);
        CPU_SET((size_t)sched_getcpu(), &processor->here);
        processor->is_held =
            sched_getaffinity(0, sizeof processor->usual, &processor->usual) == 0 &&
            sched_setaffinity(0, sizeof processor->here, &processor->here) == 0;
    }
    processor->thread = thread;
    return &processor->here;
}

void caller_begin(const struct caller *caller)
{
    struct processor *processor = caller->processor;
    if (processor->is_held && processor->thread != (pid_t)caller->call.pid) {
        sched_setaffinity(0, sizeof processor->usual, &processor->usual);
        processor->is_held = false;
    }
}

/* The caller has to run to take the descriptor. The kernel would wake it on an idle processor,
 * which takes as long as all else in the call and costs it its caches. So it is held to the
 * supervisor's processor for the moment. It is still in its call when that ends. */
int caller_give(const struct caller *caller, int fd, int flags)
{
    pid_t thread = (pid_t)caller->call.pid;
    cpu_set_t usual;
    bool is_held =
        caller->processor && sched_getaffinity(thread, sizeof usual, &usual) == 0 &&
        sched_setaffinity(thread, sizeof usual, stay_for(caller->processor, thread)) == 0;
    struct seccomp_notif_addfd gift = {
        .id = caller->call.id, .srcfd = (__u32)fd, .newfd_flags = (__u32)flags & O_CLOEXEC};
    int given = ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift), error = errno;
    if (is_held)
        sched_setaffinity(thread, sizeof usual, &usual);
    return given < 0 ? call_fails_with(error) : given;
}

struct slow_call {
    struct caller caller;
    int (*serve)(const struct caller *caller, void *arg);
    void *arg;
};

static void *serve_slowly(void *arg)
{
    AUTO_FREE struct slow_call *call = arg;
    caller_answer(&call->caller, call->serve(&call->caller, call->arg));
    return NULL;
}

int caller_serve_in_thread(const struct caller *caller,
                           int (*serve)(const struct caller *caller, void *arg), void *arg)
{
    struct slow_call *call = mem_alloc(sizeof *call);
    *call = (struct slow_call){*caller, serve, arg};
    call->caller.processor = NULL;
    pthread_attr_t detached;
    pthread_attr_init(&detached);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&detached, THREAD_STACK);
    int error = pthread_create(&(pthread_t){0}, &detached, serve_slowly, call);
    pthread_attr_destroy(&detached);
    if (!error)
        return CALL_IS_ANSWERED;
    free(call);
    serve(NULL, arg);
    return call_fails_with(ENOMEM);
}
