/* The one way to the AWS CLI: every run waits its turn, is logged, and starts warm if it can. */
#pragma once

#include "audit/audit.h"
#include "cli/fork_server.h"
#include "cli/launcher.h"
#include "cli/run_queue.h"

/* Made by app/, which owns the parts. */
struct cli {
    struct setup *setup;
    struct spawner *spawner;
    struct audit *audit;
    struct slots *slots;
    struct warm *warm; /* NULL when every run starts cold */
};

/* Copied by cli_run(), descriptors too. */
struct cli_request {
    /* For the audit log; a literal. NULL for a question to the plugin, which runs no command and
     * so is neither logged nor queued. */
    const char *tool;
    const struct strv *argv;
    const struct strv *env; /* the command's own variables, or NULL for the server's */
    const char *folder;
    const struct fd_map *fds;
    const mode_t *umask;
    bool in_background;
    struct buf *notice;         /* gets what to tell the command about its variables; not kept */
    bool *used_fallback_region; /* set if that happens; may be NULL */
};

/* Never NULL: any failure to start reaches the listener as a problem. */
struct process *cli_run(struct cli *cli, const struct cli_request *request,
                        struct process_listener listener);
/* "none" when unconfined. */
const char *cli_backend_name(const struct cli *cli);
