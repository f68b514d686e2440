/* Serves one connection of Python in a script, which the broker has taken. Python sends one message
 * (python_message.h), and gets one line of JSON back. If that has no "problem", a permit's control
 * socket comes with it.
 *
 * To the audit log and the gateway, a permit is a run like one of `aws`. It lasts until Python
 * closes the connection. It takes no place in the queue, since it has no process of the CLI's. */
#pragma once

#include "cli/cli.h"

struct python_caller {
    const char *tool; /* for the audit log; a literal */
    struct actor *actor;
    struct run_group *group;
    bool *has_acted; /* set once something may have been sent; it must outlive the run */
};

/* Takes over `socket`, which must not block. Stopping it ends the permit at once. */
struct process *python_run_start(struct cli *cli, struct python_caller caller, int socket,
                                 struct process_listener listener);
