#include "tools/features.h"

#include "tools/instructions.h"

/* The first is left out where it cannot be enforced. */
static const struct mcp_tool *const all_tools[] = {&read_tool,    &pipeline_tool, &script_tool,
                                                   &job_tool,     &help_tool,     &search_tool,
                                                   &history_tool, &undo_tool,     NULL};

static const struct mcp_resource *const all_resources[] = {
    &profiles_resource,
    &regions_resource,
    &region_resource,
    &environment_resource,
    &account_resource,
    &sandbox_resource,
    NULL,
};

struct mcp_features features_of(struct tools *tools)
{
    return (struct mcp_features){
        .instructions = instructions_write(tools),
        .tools = all_tools + !tools->reader,
        .resources = all_resources,
        .prompts = prompts,
        .complete = completion_complete,
        .tasks = &jobs_as_tasks,
        .context = tools,
    };
}
