#include "mcp/revision.h"

#include "base/mem.h"
#include "base/text.h"

static const struct mcp_revision revisions[] = {
    {.name = "2026-07-28",
     .has_elicitation = true,
     .has_tasks = true,
     .stateless = true,
     .omits_unknown_id = true},
    {.name = "2025-11-25", .has_elicitation = true, .has_tasks = true, .omits_unknown_id = true},
    {.name = "2025-06-18", .has_elicitation = true},
    {.name = "2025-03-26", .has_batches = true},
    {.name = "2024-11-05"},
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
