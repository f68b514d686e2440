/* The one way to the AWS CLI: every run waits its turn, is logged, and starts warm if it can. */
#pragma once

#include "cli/actor.h"
#include "cli/run.h"

/* The parts stay the caller's, and must outlive the cli. */
struct cli_options {
    struct actor *actor;     /* for each request that names no other */
    struct spawner *spawner; /* with its sandbox backend chosen */
    struct audit *audit;
    struct gateway_process *gateway;
    size_t max_runs;
    struct journal *journal; /* NULL if it is off */
};

/* Read-only to others. */
struct cli {
    struct actor *actor;
    struct launch_basis *basis; /* the actor's */
    struct spawner *spawner;
    struct run_services runs;
    struct run_group own_runs; /* those that the server makes for itself */
    char *install_version;     /* of the CLI that `runs.facts` are about */
};

struct cli *cli_new(const struct cli_options *options);
/* Whether every run has ended, the abandoned ones too. */
bool cli_is_idle(const struct cli *cli);
/* It must be idle. */
void cli_free(struct cli *cli);
/* Whether `runs.facts` are those of the CLI that is installed now. Any query makes them so. */
bool cli_knows_its_facts(struct cli *cli);
/* "none" when unconfined. */
const char *cli_backend_name(const struct cli *cli);

/* Copied by cli_run(), descriptors too. */
struct cli_request {
    /* For the audit log; a literal. NULL for a query: a question to plugin/catalog/,
     * which runs no command and so is neither logged nor queued. */
    const char *tool;
    struct actor *actor;     /* NULL for the cli's own */
    struct run_group *group; /* NULL for a run of the server's own */
    const struct strv *argv; /* its first word is not used */
    const struct strv *env;  /* the command's own variables, or NULL for the server's */
    const char *folder;
    const struct fd_map *fds;
    const mode_t *umask; /* NULL keeps the server's */
    bool in_background;
    struct buf *notice; /* gets what to tell the command about its variables; not kept */
    /* As in struct run_spec. */
    void (*summarise)(void *arg, const struct run_summary *summary);
    run_helper_fn *start_helper;
    void *arg;
};

/* Never NULL: any failure to start reaches the listener as a problem. */
struct process *cli_run(struct cli *cli, const struct cli_request *request,
                        struct process_listener listener);
