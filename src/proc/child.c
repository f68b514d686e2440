#include "proc/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "proc/keeper.h"
#include "proc/tree.h"

/* Keepers take a millisecond or two. One that is stuck finishes on its own. */
enum { STOP_WAIT_MS = 1000, WANTED_FDS = 10240 };

struct child {
    struct process process;
    struct spawner *spawner;
    struct process_listener listener;
    LIST_ENTRY(child) link;
    pid_t keeper;
    int channel;
    struct event *event;
    char *program, *folder, *problem;
};

struct spawner {
    struct event_base *base;
    struct sandbox *sandbox;
    unsigned long fd_limit; /* as it was found, which is what programs expect */
    LIST_HEAD(, child) children;
};

struct spawner *spawner_new(struct event_base *base, struct sandbox *sandbox)
{
    struct spawner *spawner = mem_alloc(sizeof *spawner);
    struct rlimit fds = {0};
    getrlimit(RLIMIT_NOFILE, &fds);
    *spawner = (struct spawner){.base = base, .sandbox = sandbox, .fd_limit = fds.rlim_cur};
    if (fds.rlim_cur < WANTED_FDS) {
        fds.rlim_cur = fds.rlim_max < WANTED_FDS ? fds.rlim_max : WANTED_FDS;
        setrlimit(RLIMIT_NOFILE, &fds);
    }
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

void spawner_free(struct spawner *spawner)
{
    free(spawner);
}

/* When a keeper is killed, what it kept falls to the server. */
static void kill_orphans(const struct spawner *spawner)
{
    AUTO_FREE pid_t *keepers = NULL;
    size_t count = 0;
    const struct child *child;
    LIST_FOREACH (child, &spawner->children, link) {
        keepers = mem_resize(keepers, count + 1, sizeof *keepers);
        keepers[count++] = child->keeper;
    }
    tree_kill_below_except(getpid(), keepers, count);
}

static void child_free(struct child *child, bool keeper_lost)
{
    LIST_REMOVE(child, link);
    if (keeper_lost)
        kill_orphans(child->spawner);
    clock_release(&child->event);
    fd_close(&child->channel);
    free(child->program);
    free(child->folder);
    free(child->problem);
    free(child);
}

static bool read_report(const struct child *child, struct keeper_report *report)
{
    return recv(child->channel, report, sizeof *report, MSG_DONTWAIT) == sizeof *report;
}

static void child_stop(struct process *process)
{
    struct child *child = (struct child *)process;
    struct keeper_report report;
    bool lost = false;
    if (child->channel >= 0) {
        shutdown(child->channel, SHUT_WR);
        fd_poll(child->channel, POLLIN, STOP_WAIT_MS);
        lost = !read_report(child, &report);
    }
    child_free(child, lost);
}

static void child_interrupt(struct process *process)
{
    send(((struct child *)process)->channel, "!", 1, MSG_DONTWAIT);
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
    struct keeper_report report = {0};
    struct process_end end = {.code = EXIT_CANNOT_RUN};
    AUTO_FREE char *problem = text_copy(child->problem);
    bool lost = !problem && !read_report(child, &report);
    if (lost) {
        problem = text_copy("the process that watched over the command was killed");
        end.code = EXIT_BY_SIGNAL + SIGKILL;
    } else if (report.status != KEEPER_ENDED) {
        problem = describe_failure(child, &report);
    } else if (!problem) {
        end.code = report.value;
        end.had_orphans = report.had_orphans;
    }
    end.problem = problem;
    struct process_listener listener = child->listener;
    child_free(child, lost);
    listener.ended(listener.arg, &end);
}

static struct child *child_new(struct spawner *spawner, struct process_listener listener)
{
    struct child *child = mem_alloc(sizeof *child);
    *child = (struct child){
        .process.stop = child_stop, .spawner = spawner, .listener = listener, .channel = -1};
    LIST_INSERT_HEAD(&spawner->children, child, link);
    return child;
}

struct process *child_refuse(struct spawner *spawner, char *problem,
                             struct process_listener listener)
{
    struct child *child = child_new(spawner, listener);
    child->problem = problem;
    child->event = clock_timer(spawner->base, on_report, child);
    clock_arm(child->event, 0);
    return &child->process;
}

/* Signals are blocked round the fork, since the event loop's handlers must not run in a child. */
static pid_t fork_keeper(const struct keeper_orders *orders)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        keeper_main(orders);
    int error = errno;
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return pid;
}

static char *prepare(struct sandbox *sandbox, const struct child_spec *spec,
                     struct sandbox_launch *launch)
{
    *launch = (struct sandbox_launch){.folder = spec->folder, .fds = *spec->fds};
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
    pid_t keeper = fork_keeper(&(struct keeper_orders){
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
    child->process.interrupt = spec->interruptible ? child_interrupt : NULL;
    child->keeper = keeper;
    child->channel = ends[0];
    child->program = text_copy(spec->program);
    child->folder = text_copy(spec->folder);
    child->event = clock_watch(spawner->base, ends[0], on_report, child);
    return &child->process;
}
