#include "proc/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"
#include "proc/tree.h"

enum { LOW_PRIORITY = 10 };
/* The keeper's own descriptors. A supervisor also keeps the server's stderr. */
enum { CHANNEL_FD = 0, FROM_PROGRAM_FD = 1, FIRST_LINK_FD = 3 };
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

static _Noreturn void become_program(const struct keeper_spec *keeper)
{
    const struct child_spec *spec = keeper->spec;
    const struct sandbox_launch *launch = keeper->launch;
    int channel = keeper->channel;
    os_die_with_parent();
    if (spec->leads_session)
        setsid();
    else
        setpgid(0, 0);
    if (!spec->function)
        os_mark_process();
    if (spec->in_background)
        setpriority(PRIO_PROCESS, 0, LOW_PRIORITY);
    if (chdir(launch->folder) < 0)
        give_up(channel, KEEPER_CANNOT_ENTER_FOLDER);
    if (keeper->backend && keeper->backend->enter && !keeper->backend->enter(launch))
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
};

/* Returns whether any child is left. */
static bool reap(struct watch *watch)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        if (pid == watch->program)
            watch->code = process_code_of(status);
    return pid == 0;
}

/* Where orphans cannot be adopted, the program's process group is all that shows them. */
static bool anything_is_left(struct watch *watch)
{
    return reap(watch) || (!os_can_adopt_orphans && kill(-watch->program, 0) == 0);
}

/* Waits for a child to end, or the timeout. Returns false once the server has hung up. */
static bool await_change(const struct timespec *timeout)
{
    sigset_t all_but_children;
    sigfillset(&all_but_children);
    sigdelset(&all_but_children, SIGCHLD);
    fd_set inputs;
    FD_ZERO(&inputs);
    FD_SET(CHANNEL_FD, &inputs);
    int ready = pselect(CHANNEL_FD + 1, &inputs, NULL, NULL, timeout, &all_but_children);
    return ready == 0 || (ready < 0 && errno == EINTR);
}

/* Returns whether some orphans are still there after their grace time. */
static bool orphans_outlast_grace(struct watch *watch)
{
    int64_t deadline = clock_ms() + KEEPER_GRACE_MS;
    while (anything_is_left(watch))
        if (clock_ms() >= deadline ||
            !await_change(&(struct timespec){.tv_nsec = KEEPER_CHECK_MS * 1000000L}))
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

/* Closes all else from FIRST_LINK_FD up. */
static struct supervisor_links keep_links(const struct child_spec *spec)
{
    const int *given[] = {spec->refusals, spec->feed, spec->channel};
    int kept[COUNT_OF(given)], first_free = FIRST_LINK_FD + (int)COUNT_OF(given);
    for (size_t i = 0; i < COUNT_OF(given); i++)
        kept[i] = given[i] ? fcntl(*given[i], F_DUPFD, first_free) : -1;
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if ((kept[i] = dup2(kept[i], FIRST_LINK_FD + (int)i)) < 0)
            close(FIRST_LINK_FD + (int)i);
    os_close_from(first_free);
    return (struct supervisor_links){kept[0], kept[1], kept[2]};
}

/* Without a supervisor, the calls that the filter holds for it fail. */
static void start_supervisor(const struct keeper_spec *keeper)
{
    const struct child_spec *spec = keeper->spec;
    dup2(keeper->launch->from_program, FROM_PROGRAM_FD);
    struct supervisor_links links = keep_links(spec);
    struct pollfd either[] = {{CHANNEL_FD, POLLIN}, {FROM_PROGRAM_FD, POLLIN}};
    poll(either, COUNT_OF(either), -1);
    AUTO_BUF byte = {0};
    struct fd_map received = {0};
    if (!either[1].revents || fd_receive(FROM_PROGRAM_FD, &byte, 1, &received) != 1 ||
        received.count != 1 ||
        !keeper->backend->supervise(received.here[0], spec->policy, &keeper->launch->supervision,
                                    links))
        fd_map_close(&received);
}

_Noreturn void keeper_main(const struct keeper_spec *keeper)
{
    /* Its own session: no terminal, and a signal to the server's group leaves it to clean up. */
    setsid();
    os_adopt_orphans();
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = interrupt_wait}, NULL);
    const struct sandbox_backend *backend = keeper->backend;
    if (backend && backend->confine_keeper && !backend->confine_keeper(keeper->launch))
        give_up(keeper->channel, KEEPER_CANNOT_CONFINE);
    struct watch watch = {.program = fork(), .code = -1};
    if (watch.program < 0)
        give_up(keeper->channel, KEEPER_CANNOT_FORK);
    if (watch.program == 0)
        become_program(keeper);
    dup2(keeper->channel, CHANNEL_FD);
    if (backend && keeper->launch->is_supervised)
        start_supervisor(keeper);
    else
        os_close_from(CHANNEL_FD + 1);

    while (reap(&watch) && watch.code < 0 && await_change(NULL))
        continue;
    if (watch.code >= 0 && orphans_outlast_grace(&watch)) {
        send_report(CHANNEL_FD, KEEPER_HOLDS_ORPHANS, 0);
        while (await_change(NULL))
            reap(&watch);
    }
    kill_everything(&watch);
    send_report(CHANNEL_FD, KEEPER_ENDED, watch.code);
    _exit(0);
}
