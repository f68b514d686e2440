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
/* Adds the leader's descriptors to `fds`, which stay its own. `relay` is NULL if there is no
 * terminal. NULL and errno on failure. */
struct job_control *job_control_new(struct event_base *base, struct relay *relay,
                                    struct fd_map *fds, const sigset_t *ignored);
/* For the signals that the caller handles: SIGINT, SIGTERM and SIGHUP. */
void job_control_pass_on(struct job_control *job, int signal);
/* While a question is on the screen, this process does not stop. */
void job_control_hold(struct job_control *job, bool is_held);

/* How the program has ended. */
struct job_end {
    int signal;        /* the one that killed it, or 0 */
    bool is_for_group; /* the terminal would have sent it to all of this process's group */
};
/* Once the leader has gone. The keyboard is taken back. */
struct job_end job_control_finish(struct job_control *job);
/* Kills this process by the same signal, if there was one. */
void job_control_end_likewise(struct job_end end);
