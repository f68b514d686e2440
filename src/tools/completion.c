#include "base/text.h"
#include "tools/catalog_call.h"

static void offer_services(struct mcp_call *call, struct tools *tools, json_t *answer,
                           const char *problem)
{
    AUTO_STRV names = json_strings(json_object_get(answer, "commands"), "name");
    mcp_completion_succeed(call, &names);
}

static void offer_regions(struct mcp_call *call, struct tools *tools, json_t *answer,
                          const char *problem)
{
    AUTO_STRV names = {0};
    const char *code;
    json_t *region;
    json_object_foreach (answer, code, region)
        strv_add(&names, code);
    mcp_completion_succeed(call, &names);
}

void completion_complete(struct mcp_call *call, void *tools, const char *argument)
{
    if (text_equal(argument, "service"))
        catalog_call_start(call, tools, WORDS("describe"), offer_services);
    else if (text_equal(argument, "region"))
        catalog_call_start(call, tools, WORDS("regions"), offer_regions);
    else
        mcp_completion_succeed(call, &(struct strv){0});
}
