/* Keeps the user's CLI loaded, in the CLI jail, so that a run need not wait for it to start. It is
 * loaded when needed, replaced when the CLI or the jail changes, and let go when idle. */
#pragma once

#include "cli/cold_worker.h"
#include "gateway_control/process.h"

/* From the quickest to the last resort. */
enum warm_kind {
    WARM_KIND_FORK,    /* a fork server, which forks a worker for each run */
    WARM_KIND_SPARE,   /* a process that is started and loaded ahead, for one run */
    WARM_KIND_IMPORTS, /* a spare that has only imported the CLI's modules */
    WARM_KIND_NONE,    /* every run starts cold */
};
/* NULL for WARM_KIND_NONE. */
extern const char *const warm_kind_names[];

/* What it points to must outlive the warm CLI and its workers. */
struct warm_options {
    struct spawner *spawner;
    struct launch_basis *basis;
    enum warm_kind best; /* the quickest kind that the settings allow */
    long idle_seconds;
    struct gateway_process *gateway; /* it hears what CLI has been loaded */
    int refusals;                    /* set by the actor, as in struct launcher */
};

struct warm_choice {
    enum warm_kind kind;
    const char *because; /* why it is not the best that the settings allow, or NULL */
};

struct warm_cli;

struct warm_cli *warm_cli_new(const struct warm_options *options);
/* Starts to load the CLI, if that is needed and possible. */
void warm_cli_prepare(struct warm_cli *warm);
/* Lets go of what is loaded. The next run has it loaded again. */
void warm_cli_let_go(struct warm_cli *warm);
/* One command, as warm_cli_start_worker() takes it. */
struct warm_request {
    const struct launch_context *context; /* of the warm CLI's own basis */
    const struct launch *launch;
    const struct strv *env; /* the worker's, in place of the launch's */
    struct worker_listener listener;
    bool only_reads; /* the worker has to narrow its jail, as warm_cli_can_narrow() allows */
};

/* Returns NULL if this launch is to be cold. */
struct worker *warm_cli_start_worker(struct warm_cli *warm, const struct warm_request *request);
/* Whether its workers can narrow their jail to that of aws_cli_read, as far as is known so far. */
bool warm_cli_can_narrow(const struct warm_cli *warm);
bool warm_cli_is_loading(const struct warm_cli *warm);
/* The kind in use, as far as is known so far. Its text lasts until the event loop's next turn. */
struct warm_choice warm_cli_choice(const struct warm_cli *warm);
/* Kills what is loaded. Its workers must have ended. */
void warm_cli_free(struct warm_cli *warm);
