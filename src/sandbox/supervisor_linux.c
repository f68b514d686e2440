#include "sandbox/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/os.h"
#include "base/text.h"
#include "sandbox/attributes.h"
#include "sandbox/seccomp.h"

/* From Linux 6.6. The caller and the supervisor then take turns on one processor. */
#define NOTIF_SET_FLAGS _IOW('!', 4, __u64)
enum { SYNC_WAKE_UP = 1 };
enum { MAX_BURST = 32, BURST_GAP_MS = 1 };

/* The child of supervisor_obstacle(): it asks for a listener, and waits to have its memory read. */
static _Noreturn void be_tried(int channel)
{
    struct sock_filter allow_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct buf filter = {.data = (char *)&allow_all, .len = sizeof allow_all};
    int listener;
    prctl(PR_SET_DUMPABLE, 1, 0, 0, 0); /* as a program is after its exec */
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int error = seccomp_filter_enter(&filter, &listener) ? 0 : errno;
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

bool supervisor_begin(int listener)
{
    ioctl(listener, NOTIF_SET_FLAGS, SYNC_WAKE_UP);
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3];
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {{0}};
    if (chdir("/proc/self/fd") < 0 || syscall(SYS_capget, &header, held) < 0)
        return false;
    /* This one only helps to read the caller, and supervisor_obstacle() had it too. */
    kept[0].permitted = kept[0].effective = held[0].effective & 1U << CAP_SYS_PTRACE;
    return syscall(SYS_capset, &header, kept) == 0;
}

/* Opens the other end of a pseudo-terminal that the caller has made. Landlock could allow that only
 * by opening all of /dev/pts, where the user's own terminals are. */
static int open_terminal(const struct caller *caller)
{
    int flags = (int)caller->call.data.args[2];
    AUTO_FD process = (int)syscall(SYS_pidfd_open, caller->call.pid, 0);
    if (process < 0) /* not the first thread; from Linux 6.9 this flag allows that */
        process = (int)syscall(SYS_pidfd_open, caller->call.pid, O_EXCL);
    AUTO_FD master = process < 0 || !caller_still_waits(caller)
                         ? -1
                         : (int)syscall(SYS_pidfd_getfd, process, caller->call.data.args[0], 0);
    AUTO_FD peer = master < 0 ? -1 : ioctl(master, TIOCGPTPEER, flags | O_NOCTTY | O_CLOEXEC);
    if (peer < 0)
        return -1;
    struct seccomp_notif_addfd gift = {
        .id = caller->call.id, .srcfd = (__u32)peer, .newfd_flags = (__u32)flags & O_CLOEXEC};
    return ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
}

static void answer_one(int listener, const struct sandbox_policy *policy)
{
    struct caller caller = {.listener = listener};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &caller.call) < 0)
        return; /* the caller was interrupted meanwhile */
    const struct seccomp_data *asked = &caller.call.data;
    int result = asked->nr == SYS_ioctl && (unsigned)asked->args[1] == TIOCGPTPEER
                     ? open_terminal(&caller)
                     : attributes_change(&caller, policy);
    struct seccomp_notif_resp answer = {
        .id = caller.call.id, .val = result < 0 ? 0 : result, .error = result < 0 ? -errno : 0};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

bool supervisor_serve(int listener, const struct sandbox_policy *policy)
{
    /* Calls come in bursts, as from tar. Going back to the keeper's loop after each would make them
     * a fifth slower. */
    int state = fd_poll(listener, POLLIN, 0);
    for (int served = 0; state & POLLIN && served < MAX_BURST; served++) {
        answer_one(listener, policy);
        state = fd_poll(listener, POLLIN, BURST_GAP_MS);
    }
    return !(state & POLLHUP);
}
