#include "mcp/revision.h"

#include "base/mem.h"
#include "base/text.h"
#include "mcp/message.h"

static const struct mcp_revision revisions[] = {
    {.name = "2026-07-28",
     .has_elicitation = true,
     .has_tasks = true,
     .stateless = true,
     .omits_unknown_id = true,
     .resource_not_found = MCP_INVALID_PARAMS,
     .busy = MCP_BUSY},
    {.name = "2025-11-25",
     .has_elicitation = true,
     .has_tasks = true,
     .omits_unknown_id = true,
     .resource_not_found = MCP_RESOURCE_NOT_FOUND,
     .busy = MCP_LEGACY_BUSY},
    {.name = "2025-06-18",
     .has_elicitation = true,
     .resource_not_found = MCP_RESOURCE_NOT_FOUND,
     .busy = MCP_LEGACY_BUSY},
    {.name = "2025-03-26",
     .has_batches = true,
     .resource_not_found = MCP_RESOURCE_NOT_FOUND,
     .busy = MCP_LEGACY_BUSY},
    {.name = "2024-11-05", .resource_not_found = MCP_RESOURCE_NOT_FOUND, .busy = MCP_LEGACY_BUSY},
};

const struct mcp_revision *mcp_revision_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(revisions); i++)
        if (text_equal(revisions[i].name, name))
            return &revisions[i];
    return NULL;
}

const struct mcp_revision *mcp_revision_negotiate(const char *wanted)
{
    const struct mcp_revision *revision = mcp_revision_named(wanted);
    return revision && !revision->stateless ? revision : mcp_revision_named("2025-11-25");
}

const struct mcp_revision *mcp_revision_assumed(void)
{
    return mcp_revision_named("2025-03-26");
}

json_t *mcp_revision_names(void)
{
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(revisions); i++)
        json_array_append_new(names, json_string(revisions[i].name));
    return names;
}
