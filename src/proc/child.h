/* Starting programs, confined, so that nothing they start outlives them. */
#pragma once

#include <event2/event.h>

#include "base/fd.h"
#include "base/strv.h"
#include "proc/process.h"
#include "sandbox/backend.h"

/* There is one in a program: it takes over SIGCHLD, SIGPIPE and the descriptor limit. */
struct spawner;

struct spawner *spawner_new(struct event_base *base, struct sandbox *sandbox);
struct event_base *spawner_base(const struct spawner *spawner);
/* Its backend is NULL when commands run unconfined. */
struct sandbox *spawner_sandbox(const struct spawner *spawner);
/* Whether every child has ended, the abandoned ones too. */
bool spawner_is_idle(const struct spawner *spawner);
/* It must be idle. */
void spawner_free(struct spawner *spawner);

/* Nothing in it is used after child_start() returns, and the descriptors stay the caller's. */
struct child_spec {
    const char *program;
    const struct strv *argv;
    const struct strv *env;
    const struct sandbox_policy *policy;
    const int *refusals; /* a file for the supervisor, as in sandbox/refusals.h; or NULL */
    const int *feed;     /* for a policy with the proxy, as in sandbox/feed.h; or NULL */
    const int *channel;  /* as in struct supervisor_links; or NULL */
    /* In place of all of the above: runs, unconfined, in a copy of this process. */
    int (*function)(void *arg);
    void *function_arg;

    const char *folder;
    const struct fd_map *fds;
    bool in_background; /* runs at a low priority */
    bool leads_session; /* and not only a process group */

    /* If set, it is called with the listener's `arg` when the program has ended but has left other
     * processes behind. They then live until process_stop(). Otherwise they are killed at once. */
    void (*left_orphans)(void *arg);
};

/* Never NULL: a failure to start, or to confine, reaches the listener as a problem. Stopping the
 * process kills it. */
struct process *child_start(struct spawner *spawner, const struct child_spec *spec,
                            struct process_listener listener);
/* Runs `function` in a copy of this process, with `input` as its standard input unless that is -1.
 * It is for work that would hold up the event loop. */
struct process *child_start_helper(struct spawner *spawner, int (*function)(void *arg), void *arg,
                                   int input, struct process_listener listener);
/* A process that ends at once with this problem, which it takes over. */
struct process *child_refuse(struct spawner *spawner, char *problem,
                             struct process_listener listener);
