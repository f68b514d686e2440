/* The runs of one call, and the server's own record of what they asked of AWS. */
#pragma once

#include "audit/audit.h"
#include "cli/idle_workers.h"
#include "cli/run_queue.h"

/* A zeroed struct; it must outlive its runs. */
struct run_group {
    struct run_queue_owner owner;
    char *id; /* for the audit log; NULL if the runs have nothing to do with each other */
    /* Puts a question of the gateway's to the person, and takes over `socket`. NULL means no. */
    void (*ask)(void *arg, json_t *question, int socket);
    void *ask_arg;
    /* Once the call sets it, no run of the group starts to act, or acts on an input that ends. */
    bool is_closed;
    bool rehearses, follows_plan;
    bool is_background; /* its runs wait in a queue of their own, and so hold up no other */

    struct idle_workers idle_workers;
    pid_t *roots; /* every process of the call is one of these, or lies below one */
    size_t root_count;

    size_t request_count; /* those that were sent */
    long change_count;    /* those of them that have changed something, or may have */
    /* Counts by operation: of those that have, those that may have, and those not sent. */
    json_t *changes, *unsure, *refused;
    struct strv refusals;     /* the first few reasons for those that were not, each once */
    struct strv hidden;       /* the fields whose values aws_cli_read has hidden, likewise */
    struct strv awaited;      /* why credentials had not come when a run ended, likewise */
    struct strv closed_hosts; /* those outside AWS that programs did not reach, likewise */
    struct strv host_advice;  /* why not, and what would open each, likewise */
    struct strv notes;        /* what else the gateway could not do for a program, likewise */
    struct strv hints;        /* the notes that matter only if the call fails, likewise */
    json_t *findings;         /* the gateway's about programs, as in struct run_summary; or NULL */
    char *first_command;      /* with its secrets hidden; or NULL */
    bool has_secrets;         /* a run may have printed one */
};

/* Notes a report about a request in a run's audit entry and in its group. */
void run_group_note(struct run_group *group, struct audit_entry *entry, const json_t *report);
/* Takes over `socket`. With no one to ask, or unless the run `may_ask`, the answer is no. The
 * question gains the command, whose words are safe to show. */
void run_group_ask(const struct run_group *group, bool may_ask, const struct strv *command,
                   json_t *question, int socket);
/* Both do nothing for 0. */
void run_group_add_root(struct run_group *group, pid_t root);
void run_group_remove_root(struct run_group *group, pid_t root);
void run_group_free(struct run_group *group);
