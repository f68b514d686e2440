#include "terminal/job_control.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"
#include "terminal/piped.h"

/* A shell sends no signal when it brings a running job to the foreground, so a timer looks. It also
 * gives a stopped `aws` the time to have its worker stopped. */
enum { CHECK_MS = 50 };
enum { LEADERS_PATIENCE_MS = 5000, CALLERS_END_MS = 600 };

static const int handled[] = {SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH, SIGUSR1, SIGUSR2, SIGALRM};

struct job_control {
    struct relay *relay;
    void (*lost)(void *arg);
    void *arg;
    int link, leaders_link;
    struct event *signals[COUNT_OF(handled)], *reports, *check, *unheard;
    bool wants_keyboard, has_keyboard, may_read_lines, had_unread_line;
    bool is_held, was_told_to_stop;
    int stopped_by, killed_by; /* a signal of the program's, or 0 */
};

sigset_t job_control_ignored_signals(void)
{
    sigset_t ignored;
    sigemptyset(&ignored);
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&ignored, number);
    return ignored;
}

static void tell_leader(const struct job_control *job, struct leader_request request)
{
    fd_send_now(job->link, &request, sizeof request, NULL, 0);
    clock_arm(job->unheard, LEADERS_PATIENCE_MS);
}

static void on_unheard(int fd, short what, void *arg)
{
    const struct job_control *job = arg;
    if (fd_poll(job->leaders_link, POLLIN, 0))
        job->lost(job->arg);
}

static void give_keyboard(struct job_control *job, bool is_given)
{
    if (job->relay)
        relay_give_keyboard(job->relay, is_given);
    if (is_given != job->has_keyboard)
        tell_leader(
            job, (struct leader_request){is_given ? LEADER_TO_FOREGROUND : LEADER_TO_BACKGROUND});
    /* A child of the program's may have been stopped for want of it, unseen by the leader. */
    if (is_given && !job->has_keyboard)
        tell_leader(job, (struct leader_request){LEADER_SIGNAL_GROUP, SIGCONT});
    job->has_keyboard = is_given;
}

static bool may_have_keyboard(const struct job_control *job)
{
    return job->wants_keyboard && relay_in_foreground(job->relay);
}

/* Sends it while this process has that `action` for it. `target` is as for kill(2). */
static void send_with(void (*action)(int), pid_t target, int number)
{
    struct sigaction before;
    sigaction(number, &(struct sigaction){.sa_handler = action}, &before);
    kill(target, number);
    sigaction(number, &before, NULL);
}

/* Returns when this process is continued. Ctrl-Z on a raw terminal has reached only the program, so
 * the rest of the user's job is stopped from here. */
static void stop_likewise(struct job_control *job)
{
    bool is_for_group = job->has_keyboard && relay_is_controlling(job->relay);
    bool needs_terminal = job->stopped_by == SIGTTIN || job->stopped_by == SIGTTOU;
    if (job->relay)
        relay_give_keyboard(job->relay, false);
    send_with(SIG_DFL, is_for_group || needs_terminal ? 0 : getpid(),
              needs_terminal ? job->stopped_by : SIGTSTP);
}

static void follow_stop(struct job_control *job)
{
    /* top, for one, turns the kernel's signal into this one. */
    if (job->stopped_by == SIGSTOP && job->relay && !job->wants_keyboard && !job->was_told_to_stop)
        job->stopped_by = SIGTTOU;
    bool needs_terminal = job->relay && (job->stopped_by == SIGTTIN || job->stopped_by == SIGTTOU);
    /* Whoever else has stopped the program will continue it, and not this process. */
    bool is_ours = needs_terminal || job->has_keyboard || job->was_told_to_stop;
    job->wants_keyboard |= needs_terminal;
    if (is_ours && !(needs_terminal && may_have_keyboard(job)))
        stop_likewise(job);
    give_keyboard(job, may_have_keyboard(job));
    if (is_ours)
        tell_leader(job, (struct leader_request){LEADER_SIGNAL_GROUP, SIGCONT});
    job->stopped_by = 0;
    job->was_told_to_stop = false;
}

static void on_check(int fd, short what, void *arg)
{
    struct job_control *job = arg;
    if (job->stopped_by && !job->is_held)
        follow_stop(job);
    if (!job->relay)
        return;
    /* A program that polls its input before it reads is never stopped for that. */
    bool has_unread_line =
        job->may_read_lines && relay_in_foreground(job->relay) && relay_has_unread_line(job->relay);
    job->wants_keyboard |= has_unread_line && job->had_unread_line;
    job->had_unread_line = has_unread_line;
    give_keyboard(job, may_have_keyboard(job));
    relay_resize(job->relay);
    if (!job->has_keyboard && (job->wants_keyboard || job->may_read_lines))
        clock_arm(job->check, CHECK_MS);
}

/* Returns whether there may be more. */
static bool take_report(struct job_control *job)
{
    int status;
    if (recv(job->link, &status, sizeof status, MSG_DONTWAIT) != sizeof status)
        return false;
    job->stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
    job->killed_by = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return true;
}

static void on_report(int fd, short what, void *arg)
{
    struct job_control *job = arg;
    if (!take_report(job))
        event_del(job->reports);
    else if (job->stopped_by)
        clock_arm(job->check, CHECK_MS);
}

void job_control_pass_on(struct job_control *job, int signal)
{
    bool is_like_terminals =
        signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP || signal == SIGHUP;
    job->was_told_to_stop |= signal == SIGTSTP;
    tell_leader(job, (struct leader_request){
                         is_like_terminals ? LEADER_SIGNAL_GROUP : LEADER_SIGNAL_PROGRAM, signal});
    if (job->relay && !job->has_keyboard && signal != SIGTSTP)
        tell_leader(job, (struct leader_request){LEADER_SIGNAL_GROUP, SIGCONT});
}

/* If the signal ends a caller, the user's shell keeps the terminal's mode as it finds it. So the
 * terminal leaves raw mode until the callers have had time to end. */
void job_control_signal_callers(struct job_control *job, int signal)
{
    if (!relay_is_controlling(job->relay))
        return;
    if (getpgrp() != getpid()) {
        relay_give_keyboard(job->relay, false);
        clock_arm(job->check, CALLERS_END_MS);
    }
    send_with(SIG_IGN, 0, signal);
}

static void on_signal(int number, short what, void *arg)
{
    struct job_control *job = arg;
    if (number == SIGWINCH || number == SIGCONT)
        clock_arm(job->check, 0);
    else
        job_control_pass_on(job, number);
}

struct job_control *job_control_new(const struct job_options *options, struct fd_map *fds)
{
    struct event_base *base = options->base;
    struct relay *relay = options->relay;
    int ends[2];
    if (!os_socket_pair(ends))
        return NULL;
    struct job_control *job = mem_alloc(sizeof *job);
    *job = (struct job_control){relay,   options->lost, options->arg,
                                ends[0], ends[1],       .may_read_lines = isatty(STDIN_FILENO)};
    job->wants_keyboard = job->may_read_lines && !piped_is_needed(STDOUT_FILENO);
    job->has_keyboard = may_have_keyboard(job);
    struct leader_start start = {options->ignored, job->has_keyboard};
    /* A shell ignores these in $(…). But they are how the program comes to get the keyboard. */
    sigdelset(&start.ignored, SIGTTIN);
    sigdelset(&start.ignored, SIGTTOU);
    fd_write_all(job->link, &start, sizeof start);
    fd_set_nonblocking(job->link);
    fd_map_set(fds, LEADER_LINK_FD, job->leaders_link);
    if (relay)
        fd_map_set(fds, LEADER_TERMINAL_FD, relay_program_end(relay));
    for (size_t i = 0; i < COUNT_OF(handled); i++) {
        job->signals[i] = mem_check(evsignal_new(base, handled[i], on_signal, job));
        event_add(job->signals[i], NULL);
    }
    job->reports = clock_watch(base, job->link, on_report, job);
    job->check = clock_timer(base, on_check, job);
    job->unheard = clock_timer(base, on_unheard, job);
    on_check(-1, 0, job);
    return job;
}

void job_control_hold(struct job_control *job, bool is_held)
{
    job->is_held = is_held;
    if (job->stopped_by)
        clock_arm(job->check, 0);
}

int job_control_finish(struct job_control *job)
{
    while (take_report(job))
        continue;
    int killed_by = job->killed_by;
    give_keyboard(job, false);
    if (killed_by == SIGINT && job->relay && relay_has_untold_interrupt(job->relay))
        job_control_signal_callers(job, SIGINT);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        clock_release(&job->signals[i]);
    clock_release(&job->reports);
    clock_release(&job->check);
    clock_release(&job->unheard);
    fd_close(&job->link);
    fd_close(&job->leaders_link);
    free(job);
    return killed_by;
}

void job_control_end_likewise(int signal)
{
    if (signal)
        send_with(SIG_DFL, getpid(), signal);
}
