/* A run is one `aws` command, from its place in the queue to its last line in the audit log.
 * run.c describes its states. */
#pragma once

#include "cli/run_group.h"
#include "cli/worker.h"
#include "gateway_control/process.h"
#include "journal/journal.h"
#include "sandbox/refusals.h"

/* What the latest worker said of the CLI, before it took on any command. Either may be NULL. */
struct cli_facts {
    json_t *report; /* a reference, which holds both strings */
    const char *version, *ca_file;
    bool is_current; /* the CLI has not been replaced since */
};

/* What all runs share. It must outlive them. */
struct run_services {
    struct event_base *base;
    struct run_queue *queue, *background_queue;
    struct audit *audit;
    struct journal *journal; /* for the changes of unsealed runs; NULL if it is off */
    struct gateway_process *gateway;
    const char *backend; /* for the audit log */
    bool spoils_pipes;   /* no supervisor does so for a run that fails */
    /* The time that a stopped run gets to end by itself, without and with a clean-up to do. */
    int64_t grace_ms, cleanup_grace_ms;
    size_t unfinished;      /* the number of runs, kept by run.c */
    struct cli_facts facts; /* kept by run.c */
};

enum { RUN_MAX_FINDINGS = 32 };

/* How a run went. A string that does not apply is NULL. */
struct run_summary {
    enum run_result result;
    int code;
    const struct strv *argv;
    const struct strv *safe_argv; /* with its secrets hidden */
    const struct strv *path;      /* the command's name as the CLI understood it; may be empty */
    /* Objects with the `code` and `detail` of a PLUGIN_FINDING, and the run's `profile` and
     * `access_key_id`; or NULL. */
    json_t *findings;
    const struct refusals *refusals; /* of files, by the sandbox, if it failed */
    const char *unseen_error;        /* why it failed, if the CLI could not print that */
    bool acted;                      /* it was allowed to act, so it may have sent something */
    bool stopped;                    /* it did not end of its own accord */
};

/* Starts a program in the tool jail for a run, in its folder and on its descriptors. Never NULL. */
typedef struct process *run_helper_fn(void *arg, const struct plugin_report *asked,
                                      const struct launch *launch,
                                      struct process_listener listener);

struct run_spec {
    struct launcher *launcher;
    const char *tool;        /* for the audit log; a literal. NULL for a query. */
    struct run_group *group; /* NULL for a query, which is neither queued nor logged */
    struct launch launch;    /* the run takes over all that it holds */
    char *problem;           /* if set, the run takes it over, and ends with it at once */
    /* If set, it is called just before the listener, unless the run was abandoned. The summary
     * lasts until it returns. */
    void (*summarise)(void *arg, const struct run_summary *summary);
    run_helper_fn *start_helper; /* may be NULL */
    void *arg;                   /* for both functions */
};

/* Never NULL: any failure to start reaches the listener as a problem. A run that is stopped ends
 * with EXIT_KILLED. */
struct process *run_start(struct run_services *services, const struct run_spec *spec,
                          struct process_listener listener);
