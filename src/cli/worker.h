/* A worker is the process of the CLI that carries out a run. It reports what it is about to do,
 * and acts only when it is allowed to. A cold worker is started for its run, and a warm one was
 * loaded ahead. A launcher starts workers. */
#pragma once

#include <stdint.h>

#include "cli/plugin_report.h"
#include "proc/process.h"

struct launch;

/* All are called from the loop, and never from within one of the worker's functions. */
struct worker_listener {
    void (*heard)(void *arg, const struct plugin_report *report); /* may be NULL */
    /* Called once, and the worker has been freed. With `declined` it has not touched the command or
     * its descriptors, and another worker may take them. Only a warm one declines. */
    void (*ended)(void *arg, const struct process_end *end, bool declined);
    void *arg;
    /* In place of `ended`, if the command is over and the worker waits for another. The listener
     * then owns the worker, and has to assign or discard it. With NULL the worker is killed. */
    void (*idle)(void *arg, const struct process_end *end);
};

/* The first member of each kind of worker. */
struct worker {
    /* Answers its question. */
    void (*answer)(struct worker *worker, bool is_yes);
    /* As Ctrl-C. Only for a worker that has been allowed to act; it is also the answer no. */
    void (*interrupt)(struct worker *worker);
    /* Stops its process group or continues that, once it has started and where `pid` is its own. */
    void (*pause)(struct worker *worker, bool is_paused);
    /* Kills it and all that it started, without waiting. It may be called again. */
    void (*kill)(struct worker *worker);
    struct worker_listener listener;
    /* These two are for a warm worker that has no command. The first hands it one, with `env` in
     * place of the launch's own. It returns false, and changes nothing, if the worker is ending.
     * The second ends and frees the worker, without a callback. */
    bool (*assign)(struct worker *worker, const struct launch *launch, const struct strv *env,
                   struct worker_listener listener);
    void (*discard)(struct worker *worker);
    bool is_reused;      /* it has run a command before this one */
    uint64_t generation; /* of a warm worker: it changes with the CLI and the jail */
    /* Once it has started. On Linux the kernel reports it, also from another PID namespace, and it
     * leads a process group. On macOS it is its keeper's. */
    pid_t pid;
};

/* What a worker is to run. The caller keeps all of it, descriptors too, until the worker ends. */
struct launch {
    struct strv argv, env;
    char *folder;
    struct fd_map fds;
    int control; /* to the gateway, or -1 */
    mode_t umask;
    bool is_query;             /* a question to the plugin, and no command */
    bool in_background;        /* at a low priority */
    bool must_be_cold;         /* a new warm worker has declined it */
    struct idle_workers *idle; /* those of its call; NULL for a query */
};

struct launcher {
    /* Starts a worker, or returns NULL and sets `*problem` to an allocated message. */
    struct worker *(*start)(struct launcher *launcher, const struct launch *launch,
                            struct worker_listener listener, char **problem);
    bool is_sealed, only_reads; /* the rules for its workers */
    int refusals;               /* their file of sandbox/refusals.h, or -1 */
};
