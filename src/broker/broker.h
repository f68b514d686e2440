/* Runs a program that is not the CLI, and serves the `aws` shims that it and its children start.
 * The broker owns the runs that it makes for them. */
#pragma once

#include "broker/wire.h"
#include "proc/child.h"

struct broker_runs {
    /* Starts the run that a shim asked for; the request does not outlive the call. What it adds to
     * `notice` goes to the shim's stderr. The run is stopped if the shim dies. */
    struct process *(*start)(void *arg, const struct wire_request *request, struct buf *notice,
                             struct process_listener listener);
    void (*take_feed)(void *arg, int socket); /* of Python's; it takes over `socket` */
    void (*stopping)(void *arg);              /* called once, before anything is stopped */
    void *arg;                                /* for all three functions */
    const char *socket_path;                  /* where to listen for shims too; may be NULL */
};

/* Like child_start(), with WIRE_CHANNEL_FD added to the program's descriptors. The process ends,
 * with the program's exit status, when the program and all of the runs have ended. */
struct process *broker_start(struct spawner *spawner, const struct child_spec *spec,
                             struct broker_runs runs, struct process_listener listener);
