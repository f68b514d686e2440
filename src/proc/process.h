/* Anything that runs and ends: a child process, a warm CLI run, a run that waits its turn. */
#pragma once

#include <stdbool.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };

struct process_end {
    int code;            /* as a shell gives it: the exit status, or 128 plus the signal */
    const char *problem; /* why it could not start or was lost; valid during the callback */
    bool never_ran;      /* certain that nothing was run, so another try is safe */
    bool had_orphans;    /* it left processes behind, which were killed */
    bool reader_gone;    /* nothing read its standard output any more */
    bool errors_gone;    /* nor its standard error, as after 2>&1 */
};

/* `ended` is called once, from the event loop, never from within the call that starts the
 * process. The process has been freed by then. */
struct process_listener {
    void (*ended)(void *arg, const struct process_end *end);
    void *arg;
};

struct process {
    void (*stop)(struct process *process);
    void (*interrupt)(struct process *process); /* may be NULL */
};

/* Does what Ctrl-C would, if it is a run of the AWS CLI, which then prints what it has buffered.
 * Returns whether it was. The listener is called as usual. */
static inline bool process_interrupt(struct process *process)
{
    bool can = process && process->interrupt;
    if (can)
        process->interrupt(process);
    return can;
}

/* Kills the process and all that it started, frees it and clears the pointer. The listener is not
 * called. Does nothing if the pointer is NULL. */
static inline void process_stop(struct process **process)
{
    struct process *stopping = *process;
    *process = 0;
    if (stopping)
        stopping->stop(stopping);
}
