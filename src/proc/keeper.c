#include "proc/keeper.h"

#include <errno.h>
#include <fcntl.h>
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
enum { ORPHAN_GRACE_MS = 250, LOW_PRIORITY = 10 };

static _Noreturn void give_up(int channel, enum keeper_status status)
{
    struct keeper_report report = {.status = (int)status, .value = errno};
    fd_write_all(channel, &report, sizeof report);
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

static void restore_defaults(const struct keeper_orders *orders)
{
    struct rlimit fds;
    if (getrlimit(RLIMIT_NOFILE, &fds) == 0 && orders->fd_limit < fds.rlim_cur) {
        fds.rlim_cur = orders->fd_limit;
        setrlimit(RLIMIT_NOFILE, &fds);
    }
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void become_program(const struct keeper_orders *orders)
{
    const struct child_spec *spec = orders->spec;
    const struct sandbox_launch *launch = orders->launch;
    int channel = orders->channel;
    os_die_with_parent();
    setpgid(0, 0);
    if (spec->umask)
        umask(*spec->umask);
    if (spec->in_background)
        setpriority(PRIO_PROCESS, 0, LOW_PRIORITY);
    if (chdir(launch->folder) < 0)
        give_up(channel, KEEPER_CANNOT_ENTER_FOLDER);
    if (orders->backend && orders->backend->enter && !orders->backend->enter(launch))
        give_up(channel, KEEPER_CANNOT_CONFINE);
    if (!arrange_fds(&launch->fds, &channel))
        give_up(channel, KEEPER_CANNOT_PASS_FDS);
    restore_defaults(orders);
    if (spec->function)
        _exit(spec->function(spec->function_arg));
    execve(launch->program, (char *const *)strv_items(&launch->argv),
           (char *const *)strv_items(&launch->env));
    give_up(channel, KEEPER_CANNOT_EXEC);
}

struct watch {
    pid_t program;
    int code; /* -1 while the program runs */
};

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

/* Waits for something to happen. False if the server hung up or the time ran out. */
static bool await_change(const struct watch *watch, const struct timespec *timeout)
{
    sigset_t all_but_children;
    sigfillset(&all_but_children);
    sigdelset(&all_but_children, SIGCHLD);
    fd_set channel;
    FD_ZERO(&channel);
    FD_SET(STDIN_FILENO, &channel);
    int ready = pselect(1, &channel, NULL, NULL, timeout, &all_but_children);
    char order;
    if (ready <= 0 || read(STDIN_FILENO, &order, 1) != 1)
        return ready < 0 && errno == EINTR;
    if (watch->code < 0)
        kill(-watch->program, SIGINT);
    return true;
}

static bool outlasts_grace(struct watch *watch)
{
    int64_t deadline = clock_ms() + ORPHAN_GRACE_MS;
    while (reap(watch)) {
        int64_t left = deadline - clock_ms();
        if (left <= 0 || !await_change(watch, &(struct timespec){.tv_nsec = left * 1000000}))
            return true;
    }
    return false;
}

static void interrupt_wait(int number)
{
}

_Noreturn void keeper_main(const struct keeper_orders *orders)
{
    /* Its own session: no terminal, and a signal to the server's group leaves it to clean up. */
    setsid();
    os_adopt_orphans();
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = interrupt_wait}, NULL);
    struct watch watch = {.program = fork(), .code = -1};
    if (watch.program < 0)
        give_up(orders->channel, KEEPER_CANNOT_FORK);
    if (watch.program == 0)
        become_program(orders);
    dup2(orders->channel, STDIN_FILENO);
    os_close_from(STDIN_FILENO + 1);

    while (reap(&watch) && watch.code < 0 && await_change(&watch, NULL))
        continue;
    struct keeper_report report = {.had_orphans = watch.code >= 0 && outlasts_grace(&watch)};
    while (reap(&watch))
        tree_kill_below(getpid());
    if (!os_can_adopt_orphans)
        kill(-watch.program, SIGKILL);
    report.value = watch.code;
    fd_write_all(STDIN_FILENO, &report, sizeof report);
    _exit(0);
}
