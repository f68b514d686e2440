/* The fork server: one loaded copy of the user's CLI, in the CLI jail, which forks a warm worker
 * when a run needs one. warm_cli.c decides when one is started and retired. */
#pragma once

#include "cli/plugin_report.h"
#include "plugin/host.h"

enum { FORK_SERVER_MAX_NAME = 64 }; /* of a service */

/* Both are called from the loop, and never about a process that has been retired. */
struct fork_server_listener {
    void (*ready)(void *arg, const struct plugin_report *report);
    /* `error` says why, for a process that never got ready. */
    void (*ended)(void *arg, int code, const char *error);
    void *arg;
};

struct fork_server;

struct fork_server *fork_server_new(struct event_base *base, struct fork_server_listener listener);
/* Starts a process. The last one must have ended or been retired. */
bool fork_server_start(struct fork_server *server, const struct plugin_start *start);
/* Returns the channel of a new worker, or -1. There must be a process, though it may still be
 * loading. It loads `service` for its workers from now on, unless that is "". */
int fork_server_take_worker(struct fork_server *server, const char *service);
/* The process, if there is one, ends once its workers have. */
void fork_server_retire(struct fork_server *server);
/* Kills the process, if there is one, and its workers. The listener is not called. */
void fork_server_kill(struct fork_server *server);
/* Kills the retired processes and all workers too. */
void fork_server_free(struct fork_server *server);
