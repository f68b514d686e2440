/* Getting the Python package in plugin/ into the CLI.
 *
 * The CLI is started with a config file that names the package as a plugin, and with one of the
 * words below in place of a command. Its settings are variables that start with _AWS_MCP_.
 * plugin/__init__.py is the other side. */
#pragma once

#include "aws/launch_context.h"
#include "base/embedded.h"
#include "output/excerpt.h"
#include "proc/child.h"
#include "proc/pipe_reader.h"

#define PLUGIN_SERVE "aws-mcp-serve"     /* be the fork server */
#define PLUGIN_RUN "aws-mcp-run"         /* be a cold worker */
#define PLUGIN_SPARE "aws-mcp-spare"     /* load, and then be the worker for one run */
#define PLUGIN_RESOLVE "aws-mcp-resolve" /* find credentials, and tell the gateway */
#define PLUGIN_TABLE "aws-mcp-table"     /* write the gateway's table */
/* In place of "aws" as the first word of a request, it asks plugin/catalog/ a question. */
#define PLUGIN_QUERY "aws-mcp-query"

/* The exit status of a process that was started ahead and does not work with this CLI, where a kind
 * that does less ahead may. */
enum { PLUGIN_EXIT_TRY_SIMPLER = 75 };

/* The package, with names relative to it. */
extern const struct embedded_file plugin_files[];

/* Writes the package out unless it is there. Returns NULL, or an allocated message, which it also
 * does if the basis has found no CLI. */
char *plugin_install(const struct launch_basis *basis);
/* Only what Python and Node load in the tool jail. False and errno on failure. */
bool plugin_install_hooks(const struct launch_basis *basis);

/* A process of the CLI that is to load the plugin. It must not move while it runs. */
struct plugin_host {
    struct process *process; /* the owner clears it when it has ended */
    struct pipe_reader reader;
    struct excerpt output; /* what it printed before it took on a command's descriptors */
};

struct plugin_start {
    struct spawner *spawner;
    const struct launch_basis *basis;
    const struct launch_context *context;
    const struct strv *env;
    const char *word;            /* one of the five above */
    const struct strv *services; /* for a spare to load; with NULL it loads only the modules */
    bool in_background;
    const int *refusals;                 /* as in struct child_spec */
    const struct sandbox_policy *narrow; /* as in struct sandbox_policy */
};

/* Returns this end of the socket that the plugin gets. On failure it returns -1 and errno, and the
 * listener is not called. */
int plugin_host_start(struct plugin_host *host, const struct plugin_start *start,
                      struct process_listener listener);
/* Starts any program as a host: the first word of `spec`, with `socket` under this number. */
bool plugin_host_spawn(struct plugin_host *host, struct spawner *spawner, struct child_spec spec,
                       int number, int socket, struct process_listener listener);
/* The last line that the host, which has ended, printed. Allocated. */
char *plugin_host_last_words(struct plugin_host *host);
/* Whether a signal gave a host this exit status. */
bool plugin_was_killed(int code);
/* Why the host, which has ended, did not take up its work. Allocated. */
char *plugin_host_error(struct plugin_host *host, const struct process_end *end);
/* Kills it if it still runs, without a callback. */
void plugin_host_free(struct plugin_host *host);

/* Whether this process is an `aws` that an alias or a credential helper started in the CLI jail. */
bool plugin_is_nested(void);
/* Replaces this process with the CLI, with the plugin. Returns an exit status on failure. */
int plugin_exec_nested(const char *const *arguments, const char *const *env);
