/* A run is one `aws` command, from its place in the queue to its last line in the audit log.
 * run.c describes its states. */
#pragma once

#include "audit/audit.h"
#include "base/json.h"
#include "cli/run_queue.h"
#include "cli/worker.h"
#include "gateway_control/process.h"

/* What the latest worker said of the CLI, before it took on any command. Either may be NULL. */
struct cli_facts {
    char *version, *ca_file;
};

/* What all runs share. It must outlive them. */
struct run_services {
    struct event_base *base;
    struct run_queue *queue, *background_queue;
    struct launcher *launcher;
    struct audit *audit;
    struct gateway_process *gateway; /* NULL if commands open their own connections */
    bool is_sealed, only_reads;
    const char *backend; /* for the audit log */
    /* The time that a stopped run gets to end by itself, without and with a clean-up to do. */
    int64_t grace_ms, cleanup_grace_ms;
    size_t unfinished;      /* the number of runs, kept by run.c */
    struct cli_facts facts; /* kept by run.c */
};

/* The runs of one call. A zeroed struct; it must outlive them. */
struct run_group {
    struct run_queue_owner owner;
    char *id; /* for the audit log; NULL if the runs have nothing to do with each other */
    /* Puts a question of the gateway's to the person, as in gateway_permit.h. NULL means no. */
    void (*ask)(void *arg, json_t *question, int socket);
    void *ask_arg;
    /* Once the call sets it, no run of the group starts to act, or acts on an input that ends. */
    bool is_closed;
    bool is_background; /* its runs wait in a queue of their own, and so hold up no other */
    /* These are kept by run.c. */
    size_t request_count; /* what its runs have asked of AWS */
    char *first_command;  /* with its secrets hidden; or NULL */
    bool has_secrets;     /* a run may have printed one */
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
    const char *unseen_error; /* why it failed, if the CLI could not print that */
    const char *unguarded;    /* why it ran without the plugin's checks */
    bool used_fallback_region;
    bool acted;   /* it was allowed to act, so it may have sent something */
    bool stopped; /* it did not end of its own accord */
};

struct run_spec {
    const char *tool;        /* for the audit log; a literal. NULL for a query. */
    struct run_group *group; /* NULL for a query, which is neither queued nor logged */
    struct launch launch;    /* the run takes over all that it holds */
    char *problem;           /* if set, the run takes it over, and ends with it at once */
    /* If set, it is called just before the listener, unless the run was abandoned. The summary
     * lasts until it returns. */
    void (*summarise)(void *arg, const struct run_summary *summary);
    void *summarise_arg;
};

void cli_facts_free(struct cli_facts *facts);
/* Its runs must have ended. */
void run_group_free(struct run_group *group);
/* Notes a request in a run's audit entry and in its group. With no entry it does nothing. */
void run_group_note_request(struct run_group *group, struct audit_entry *entry,
                            const json_t *report);

/* Never NULL: any failure to start reaches the listener as a problem. A run that is stopped ends
 * with EXIT_KILLED. */
struct process *run_start(struct run_services *services, const struct run_spec *spec,
                          struct process_listener listener);
