/* Starts a program in the tool jail with both of its ways to AWS: a broker for the `aws` commands
 * that it starts, and an entrance to the proxy for its own connections. */
#pragma once

#include "aws/launch_context.h"
#include "broker/wire.h"
#include "proxy/program_runs.h"

/* Nothing but the owner, the two files and the last two is used after the start. */
struct tool_program {
    struct program_owner owner;
    const struct launch_context *jail;
    int refusals; /* the call's file of sandbox/refusals.h, or -1 */
    int alarm;    /* the same file, if a loss is to stop the program's requests; or -1 */
    bool is_led;  /* by the leader of proc/leader.h, whose descriptors `fds` has */
    const char *program, *folder;
    const struct strv *argv;
    const struct strv *assignments; /* the variables that the command line sets */
    const struct fd_map *fds;
    /* As in struct broker_runs. The request's variables are as if there were no proxy. */
    struct process *(*start_run)(void *arg, const struct wire_request *request, struct buf *notice,
                                 struct process_listener listener);
    void *arg;
};

/* As broker_start(). Stopping it cuts its connections off at once. */
struct process *tool_program_start(const struct tool_program *spec,
                                   struct process_listener listener);
