/* Anything that runs and ends: a child process, a run of the CLI, a program with its broker. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>
#include <sys/wait.h>

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_BY_SIGNAL = 128,
    EXIT_KILLED = EXIT_BY_SIGNAL + SIGKILL,
};

struct process_end {
    int code;            /* as a shell gives it: the exit status, or 128 plus the signal */
    const char *problem; /* why it could not start or was lost; valid during the callback */
    bool had_orphans;    /* it left processes behind, which were killed */
};

/* That `code`, from what waitpid(2) says of a process that has ended. */
static inline int process_code_of(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_BY_SIGNAL + WTERMSIG(status);
}

/* `ended` is called exactly once, also after a stop. The call comes from the event loop, and never
 * from within a function that starts or stops the process. The process has been freed by then. */
struct process_listener {
    void (*ended)(void *arg, const struct process_end *end);
    void *arg;
};

/* The first member of each kind of process. */
struct process {
    void (*stop)(struct process *process);
    struct process_listener listener;
    pid_t keeper; /* the process above all that it starts, if it has one of its own; or 0 */
    void (*pause)(struct process *process, bool is_paused); /* as Ctrl-Z and `fg`; may be NULL */
};

/* Begins to end the process and all that it started, and returns without waiting. It may be called
 * again, and does nothing for NULL. */
static inline void process_stop(struct process *process)
{
    if (process)
        process->stop(process);
}

/* Stops it, for an owner that is going away: the listener is not called. Clears the pointer. */
static inline void process_abandon(struct process **process)
{
    if (*process)
        (*process)->listener = (struct process_listener){0};
    process_stop(*process);
    *process = 0;
}

/* For a kind of process, as its last act. */
static inline void process_tell(struct process_listener listener, const struct process_end *end)
{
    if (listener.ended)
        listener.ended(listener.arg, end);
}
