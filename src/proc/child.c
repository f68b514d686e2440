/* The server's side of a keeper (keeper.h).
 *
 * RUNNING    The program runs.
 * LINGERING  The program has ended and left orphans, or its keeper was killed. The owner has been
 *            told, and is expected to stop the child.
 * KILLING    The keeper has been told to kill everything. One that does not report in time is
 *            killed itself.
 * SWEEPING   The keeper is gone without a report, so what it kept has fallen to the server. A
 *            helper process kills that.
 *
 * The keeper's last report ends the child in any state, and so does the end of the sweep. */
#include "proc/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "proc/keeper.h"
#include "proc/tree.h"

/* A keeper usually kills and reports within a few milliseconds. */
enum { KEEPER_PATIENCE_MS = 5000 };

enum child_state { CHILD_RUNNING, CHILD_LINGERING, CHILD_KILLING, CHILD_SWEEPING };

struct child {
    struct process process;
    struct spawner *spawner;
    enum child_state state;
    void (*left_orphans)(void *arg);
    int channel; /* -1 if there is no keeper, or no more */
    struct event *watch, *timer;
    char *program; /* NULL for a function, which starts nothing that could need a sweep */
    char *folder, *problem;
    int code;
    bool had_orphans;
};

struct spawner {
    struct event_base *base;
    struct sandbox *sandbox;
    unsigned long fd_limit; /* as it was found, which is what programs expect */
    size_t children;
};

struct spawner *spawner_new(struct event_base *base, struct sandbox *sandbox)
{
    struct spawner *spawner = mem_alloc(sizeof *spawner);
    *spawner = (struct spawner){.base = base, .sandbox = sandbox, .fd_limit = fd_raise_limit()};
    /* Keepers report through their channels, so the kernel may reap them. */
    signal(SIGCHLD, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    os_adopt_orphans();
    return spawner;
}

struct event_base *spawner_base(const struct spawner *spawner)
{
    return spawner->base;
}

struct sandbox *spawner_sandbox(const struct spawner *spawner)
{
    return spawner->sandbox;
}

bool spawner_is_idle(const struct spawner *spawner)
{
    return !spawner->children;
}

void spawner_free(struct spawner *spawner)
{
    free(spawner);
}

static void finish(struct child *child)
{
    AUTO_FREE char *problem = child->problem;
    struct process_end end = {
        .code = child->code, .problem = problem, .had_orphans = child->had_orphans};
    struct process_listener listener = child->process.listener;
    child->spawner->children--;
    clock_release(&child->watch);
    clock_release(&child->timer);
    fd_close(&child->channel);
    free(child->program);
    free(child->folder);
    free(child);
    process_tell(listener, &end);
}

struct sweep {
    pid_t keeper, server;
};

/* The server may have children that are not its own, as after `helper & exec aws-mcp`. */
static int sweep(void *arg)
{
    const struct sweep *pids = arg;
    tree_kill_orphans_of(pids->keeper, pids->server);
    return 0;
}

static void on_swept(void *child, const struct process_end *end)
{
    finish(child);
}

static void start_sweep(struct child *child)
{
    child->state = CHILD_SWEEPING;
    event_del(child->timer);
    struct sweep pids = {child->process.keeper, getpid()};
    if (child->program)
        child_start_helper(child->spawner, sweep, &pids, -1,
                           (struct process_listener){on_swept, child});
    else
        clock_arm(child->timer, 0);
}

static void child_stop(struct process *process)
{
    struct child *child = (struct child *)process;
    if (child->state == CHILD_KILLING || child->state == CHILD_SWEEPING || !child->process.keeper)
        return;
    if (child->channel < 0) {
        start_sweep(child);
        return;
    }
    child->state = CHILD_KILLING;
    shutdown(child->channel, SHUT_WR);
    clock_arm(child->timer, KEEPER_PATIENCE_MS);
}

static void linger(struct child *child)
{
    child->state = CHILD_LINGERING;
    if (child->left_orphans)
        child->left_orphans(child->process.listener.arg);
    else
        child_stop(&child->process);
}

static void on_keeper_lost(struct child *child)
{
    clock_release(&child->watch);
    fd_close(&child->channel);
    child->code = EXIT_KILLED;
    child->problem = text_copy("the process that watched over the command was killed");
    if (child->state == CHILD_RUNNING)
        linger(child);
    else if (child->state == CHILD_KILLING)
        start_sweep(child);
}

static char *describe_failure(const struct child *child, const struct keeper_report *report)
{
    errno = report->value;
    switch (report->status) {
    case KEEPER_CANNOT_ENTER_FOLDER:
        return text_errno("cannot enter the folder %s", child->folder);
    case KEEPER_CANNOT_CONFINE:
        return text_errno("not run, because the sandbox could not be applied");
    case KEEPER_CANNOT_PASS_FDS:
        return text_copy("cannot start a process: the limit on open files (ulimit -n) is too low");
    case KEEPER_CANNOT_EXEC:
        return text_errno("cannot run %s", child->program);
    default:
        return text_errno("cannot start a process");
    }
}

static void on_report(int fd, short what, void *arg)
{
    struct child *child = arg;
    struct keeper_report report;
    ssize_t got = recv(fd, &report, sizeof report, MSG_DONTWAIT);
    if (got < 0 && fd_would_block())
        return;
    if (got != sizeof report) {
        on_keeper_lost(child);
    } else if (report.status == KEEPER_HOLDS_ORPHANS) {
        child->had_orphans = true;
        if (child->state == CHILD_RUNNING)
            linger(child);
    } else {
        if (report.status == KEEPER_ENDED)
            child->code = report.value;
        else
            child->problem = describe_failure(child, &report);
        finish(child);
    }
}

static void on_timer(int fd, short what, void *arg)
{
    struct child *child = arg;
    /* While the channel is silent and open, the process id is still the keeper's. */
    if (child->channel < 0)
        finish(child);
    else if (!fd_poll(child->channel, POLLIN, 0))
        kill(child->process.keeper, SIGKILL);
}

static struct child *child_new(struct spawner *spawner, struct process_listener listener)
{
    struct child *child = mem_alloc(sizeof *child);
    *child = (struct child){
        .process = {child_stop, listener},
        .spawner = spawner,
        .channel = -1,
        .timer = clock_timer(spawner->base, on_timer, child),
        .code = EXIT_CANNOT_RUN,
    };
    spawner->children++;
    return child;
}

struct process *child_refuse(struct spawner *spawner, char *problem,
                             struct process_listener listener)
{
    struct child *child = child_new(spawner, listener);
    child->problem = problem;
    clock_arm(child->timer, 0);
    return &child->process;
}

/* Signals are blocked round the fork, since the event loop's handlers must not run in a child. */
static pid_t fork_keeper(const struct keeper_spec *keeper)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        keeper_main(keeper);
    int error = errno;
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return pid;
}

static char *prepare(struct sandbox *sandbox, const struct child_spec *spec,
                     struct sandbox_launch *launch)
{
    *launch = (struct sandbox_launch){
        .folder = spec->folder, .fds = *spec->fds, .feed = spec->feed ? *spec->feed : -1};
    if (spec->function)
        return NULL;
    launch->program = text_copy(spec->program);
    strv_add_all(&launch->argv, strv_items(spec->argv));
    strv_add_all(&launch->env, strv_items(spec->env));
    AUTO_FREE char *problem =
        sandbox->backend ? sandbox->backend->prepare(sandbox, spec->policy, launch) : NULL;
    return problem ? text_format("not run, because the sandbox failed: %s", problem) : NULL;
}

struct process *child_start(struct spawner *spawner, const struct child_spec *spec,
                            struct process_listener listener)
{
    __attribute__((cleanup(sandbox_launch_free))) struct sandbox_launch launch = {0};
    char *problem = prepare(spawner->sandbox, spec, &launch);
    if (problem)
        return child_refuse(spawner, problem, listener);
    int ends[2];
    if (!os_socket_pair(ends))
        return child_refuse(spawner, text_errno("cannot start a process"), listener);
    pid_t keeper = fork_keeper(&(struct keeper_spec){
        .channel = ends[1],
        .spec = spec,
        .backend = spec->function ? NULL : spawner->sandbox->backend,
        .launch = &launch,
        .fd_limit = spawner->fd_limit,
    });
    fd_close(&ends[1]);
    if (keeper < 0) {
        fd_close(&ends[0]);
        return child_refuse(spawner, text_errno("cannot start a process"), listener);
    }
    struct child *child = child_new(spawner, listener);
    child->left_orphans = spec->left_orphans;
    child->process.keeper = keeper;
    child->channel = ends[0];
    child->program = text_copy(spec->program);
    child->folder = text_copy(spec->folder);
    child->watch = clock_watch(spawner->base, ends[0], on_report, child);
    return &child->process;
}

struct process *child_start_helper(struct spawner *spawner, int (*function)(void *arg), void *arg,
                                   int input, struct process_listener listener)
{
    struct fd_map fds = {0};
    if (input >= 0)
        fd_map_set(&fds, STDIN_FILENO, input);
    struct child_spec spec = {
        .function = function, .function_arg = arg, .folder = "/", .fds = &fds};
    return child_start(spawner, &spec, listener);
}
