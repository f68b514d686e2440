#include "proc/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os.h"
#include "proc/tree.h"

/* Time for the tail of `cmd > >(tee file)` to finish after its shell has gone. */
enum { ORPHAN_GRACE_MS = 250, GROUP_CHECK_MS = 2, LOW_PRIORITY = 10 };
enum { QUICK_TRIES = 10, QUICK_PAUSE_US = 500 };

static void send_report(int channel, enum keeper_status status, int value)
{
    struct keeper_report report = {.status = (int)status, .value = value};
    fd_write_all(channel, &report, sizeof report);
}

static _Noreturn void give_up(int channel, enum keeper_status status)
{
    send_report(channel, status, errno);
    _exit(EXIT_CANNOT_RUN);
}

/* Leaves open only the mapped descriptors and, until the exec, the channel. */
static bool arrange_fds(const struct fd_map *map, int *channel)
{
    int limit = fd_map_limit(map);
    struct fd_map above = *map;
    for (size_t i = 0; i < map->count; i++)
        if (map->here[i] <= limit && (above.here[i] = fcntl(map->here[i], F_DUPFD, limit + 1)) < 0)
            return false;
    if (dup2(*channel, limit) < 0)
        return false;
    *channel = limit;
    fcntl(limit, F_SETFD, FD_CLOEXEC);
    for (int number = 0; number < limit; number++) {
        int source = fd_map_get(&above, number);
        if (source < 0)
            close(number);
        else if (dup2(source, number) < 0)
            return false;
    }
    os_close_from(limit + 1);
    return true;
}

static void restore_defaults(const struct keeper_spec *keeper)
{
    struct rlimit fds;
    if (getrlimit(RLIMIT_NOFILE, &fds) == 0 && keeper->fd_limit < fds.rlim_cur) {
        fds.rlim_cur = keeper->fd_limit;
        setrlimit(RLIMIT_NOFILE, &fds);
    }
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* `to_keeper` is -1 unless the launch is supervised. */
static bool enter_sandbox(const struct keeper_spec *keeper, int to_keeper)
{
    AUTO_FD listener = -1;
    if (!keeper->backend || !keeper->backend->enter)
        return true;
    return keeper->backend->enter(keeper->launch, &listener) &&
           (to_keeper < 0 || fd_send(to_keeper, "+", 1, &listener, 1) == 1);
}

static _Noreturn void become_program(const struct keeper_spec *keeper, int to_keeper)
{
    const struct child_spec *spec = keeper->spec;
    const struct sandbox_launch *launch = keeper->launch;
    int channel = keeper->channel;
    os_die_with_parent();
    setpgid(0, 0);
    if (!spec->function)
        os_mark_process();
    if (spec->in_background)
        setpriority(PRIO_PROCESS, 0, LOW_PRIORITY);
    if (chdir(launch->folder) < 0)
        give_up(channel, KEEPER_CANNOT_ENTER_FOLDER);
    if (!enter_sandbox(keeper, to_keeper))
        give_up(channel, KEEPER_CANNOT_CONFINE);
    if (!arrange_fds(&launch->fds, &channel))
        give_up(channel, KEEPER_CANNOT_PASS_FDS);
    restore_defaults(keeper);
    if (spec->function)
        _exit(spec->function(spec->function_arg));
    execve(launch->program, (char *const *)strv_items(&launch->argv),
           (char *const *)strv_items(&launch->env));
    give_up(channel, KEEPER_CANNOT_EXEC);
}

struct watch {
    pid_t program;
    int code; /* -1 while the program runs */
    const struct keeper_spec *keeper;
    int listener; /* for the supervisor: -1, or the lowest free number, that of stderr */
    bool is_serving;
};

/* Without a listener, the calls that the sandbox holds for it fail. */
static int take_listener(int from_program)
{
    AUTO_BUF byte = {0};
    struct fd_map received = {0};
    fd_poll(from_program, POLLIN, -1);
    if (fd_receive(from_program, &byte, 1, &received) == 1 && received.count == 1)
        return received.here[0];
    fd_map_close(&received);
    return -1;
}

/* Returns whether any child is left. */
static bool reap(struct watch *watch)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        if (pid == watch->program)
            watch->code =
                WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_BY_SIGNAL + WTERMSIG(status);
    return pid == 0;
}

/* Where orphans cannot be adopted, the program's process group is all that shows them. */
static bool anything_is_left(struct watch *watch)
{
    return reap(watch) || (!os_can_adopt_orphans && kill(-watch->program, 0) == 0);
}

/* Most programs make no such call, so the keeper readies itself only for the first. */
static void supervise(struct watch *watch)
{
    const struct sandbox_backend *backend = watch->keeper->backend;
    if (!watch->is_serving && fd_poll(watch->listener, POLLIN, 0) & POLLIN)
        watch->is_serving = backend->begin_serving(watch->listener);
    if (!watch->is_serving || !backend->serve(watch->listener, watch->keeper->spec->policy))
        fd_close(&watch->listener);
}

/* Waits for a child to end, a call to supervise or the timeout. Returns false once the
 * server has hung up. */
static bool await_change(struct watch *watch, const struct timespec *timeout)
{
    sigset_t all_but_children;
    sigfillset(&all_but_children);
    sigdelset(&all_but_children, SIGCHLD);
    fd_set inputs;
    FD_ZERO(&inputs);
    FD_SET(STDIN_FILENO, &inputs);
    if (watch->listener >= 0)
        FD_SET(watch->listener, &inputs);
    int ready = pselect(STDERR_FILENO + 1, &inputs, NULL, NULL, timeout, &all_but_children);
    if (ready <= 0)
        return ready == 0 || errno == EINTR;
    if (FD_ISSET(STDIN_FILENO, &inputs))
        return false;
    supervise(watch);
    return true;
}

/* Returns whether some orphans are still there after their grace time. */
static bool orphans_outlast_grace(struct watch *watch)
{
    int64_t deadline = clock_ms() + ORPHAN_GRACE_MS;
    while (anything_is_left(watch))
        if (clock_ms() >= deadline ||
            !await_change(watch, &(struct timespec){.tv_nsec = GROUP_CHECK_MS * 1000000L}))
            return true;
    return false;
}

static void kill_everything(struct watch *watch)
{
    /* Without adoption the walk has to come first: a killed process loses its children. */
    if (os_can_adopt_orphans && watch->code < 0) {
        /* This usually ends all, and saves the scan of every process on the machine. */
        kill(-watch->program, SIGKILL);
        for (int tries = 0; tries < QUICK_TRIES && reap(watch); tries++)
            usleep(QUICK_PAUSE_US);
    }
    while (reap(watch))
        tree_kill_below(getpid());
    if (!os_can_adopt_orphans)
        kill(-watch->program, SIGKILL);
}

static void interrupt_wait(int number)
{
}

_Noreturn void keeper_main(const struct keeper_spec *keeper)
{
    /* Its own session: no terminal, and a signal to the server's group leaves it to clean up. */
    setsid();
    os_adopt_orphans();
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = interrupt_wait}, NULL);
    int handover[2] = {-1, -1};
    if (keeper->launch->is_supervised && !os_socket_pair(handover))
        give_up(keeper->channel, KEEPER_CANNOT_PASS_FDS);
    struct watch watch = {.program = fork(), .code = -1, .keeper = keeper, .listener = -1};
    if (watch.program < 0)
        give_up(keeper->channel, KEEPER_CANNOT_FORK);
    if (watch.program == 0)
        become_program(keeper, handover[1]);
    dup2(keeper->channel, STDIN_FILENO);
    if (handover[0] >= 0)
        dup2(handover[0], STDOUT_FILENO);
    os_close_from(handover[0] >= 0 ? STDOUT_FILENO + 1 : STDOUT_FILENO);
    if (handover[0] >= 0)
        watch.listener = take_listener(STDOUT_FILENO);

    while (reap(&watch) && watch.code < 0 && await_change(&watch, NULL))
        continue;
    if (watch.code >= 0 && orphans_outlast_grace(&watch)) {
        send_report(STDIN_FILENO, KEEPER_HOLDS_ORPHANS, 0);
        while (await_change(&watch, NULL))
            reap(&watch);
    }
    kill_everything(&watch);
    send_report(STDIN_FILENO, KEEPER_ENDED, watch.code);
    _exit(0);
}
