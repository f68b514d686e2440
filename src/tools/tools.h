/* What the tools, resources and prompts work with. features.h offers them to a client. */
#pragma once

#include "catalog/catalog.h"
#include "cli/cli.h"
#include "journal/history.h"
#include "mcp/feature.h"
#include "run/jobs.h"
#include "search/index.h"

enum { TOOLS_MAX_TIMEOUT = 86400 };

/* Made by app/, which owns the parts. It is the `context` of every call. */
struct tools {
    struct cli *cli;
    struct catalog *catalog;
    struct index *index;
    struct registry *registry;
    struct jobs *jobs;
    struct actor *reader; /* for aws_cli_read; NULL where that cannot be enforced */
    const struct rules *rules;
    const struct run_context *run;
    long timeout_seconds;
    size_t max_help; /* characters */
};

extern const struct mcp_tool read_tool, pipeline_tool, script_tool, job_tool, help_tool,
    search_tool, history_tool, undo_tool;
extern const struct mcp_resource profiles_resource, regions_resource, region_resource,
    environment_resource, account_resource, sandbox_resource;
extern const struct mcp_tasks jobs_as_tasks;
extern const struct mcp_prompt prompts[];
/* Completes the `service` and `region` arguments from the installed CLI's data. */
void completion_complete(struct mcp_call *call, void *tools, const char *argument);

/* The journal's id for a call, as history_find() gives it, if the user shows all of its profiles.
 * NULL if it has failed the call. */
char *history_tool_find(struct mcp_call *call, const struct tools *tools, const char *start);

/* Whether commands run in a sandbox. */
bool tools_are_confined(const struct tools *tools);
/* The basis of the server's own actor, and not of `reader`. */
struct launch_basis *tools_basis(const struct tools *tools);
/* The credentials of that basis, as of the last launch_basis_refresh(). */
const struct credentials *tools_credentials(const struct tools *tools);
/* Whether the settings let the client of this call put questions to the person, and it can. */
bool tools_can_ask(const struct tools *tools, struct mcp_call *call);
