/* Makes this process behave, to the user's shell, as the program that it runs. Signals go on to the
 * program. If the program stops, so does this process, and it ends in the same way too.
 *
 * The program has the keyboard from the start if its input is the terminal and its output no pipe.
 * In a pipeline a pager may want the keys, so the program starts in the background of its own
 * terminal, and gets the keyboard when the kernel stops it for using that. */
#pragma once

#include "proc/leader.h"
#include "terminal/relay.h"

struct job_control;

/* Call it before any handler is set. */
sigset_t job_control_ignored_signals(void);
struct job_options {
    struct event_base *base;
    struct relay *relay; /* NULL if there is no terminal */
    sigset_t ignored;
    /* The program has stopped its leader, so that signals no longer reach it. */
    void (*lost)(void *arg);
    void *arg;
};

/* Adds the leader's descriptors to `fds`, which stay its own. NULL and errno on failure. */
struct job_control *job_control_new(const struct job_options *options, struct fd_map *fds);
/* For the signals that the caller handles: SIGINT, SIGTERM and SIGHUP. */
void job_control_pass_on(struct job_control *job, int signal);
/* Sends a signal of the terminal's to the others in this process's group, such as a script. */
void job_control_signal_callers(struct job_control *job, int signal);
/* While a question is on the screen, this process does not stop. */
void job_control_hold(struct job_control *job, bool is_held);

/* Once the leader has gone. Takes the keyboard back, frees it, and returns the signal that has
 * killed the program, or 0. */
int job_control_finish(struct job_control *job);
/* Kills this process by that signal, if there was one. */
void job_control_end_likewise(int signal);
