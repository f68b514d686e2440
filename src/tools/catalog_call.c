#include "tools/catalog_call.h"

#include "base/mem.h"

struct catalog_call {
    struct mcp_call *call;
    struct tools *tools;
    struct catalog_question *question;
    catalog_call_fn *answered;
};

static void on_answer(void *arg, json_t *answer, const char *problem)
{
    AUTO_FREE struct catalog_call *catalog_call = arg;
    catalog_call->answered(catalog_call->call, catalog_call->tools, answer, problem);
}

static void on_cancel(void *arg)
{
    AUTO_FREE struct catalog_call *catalog_call = arg;
    catalog_cancel(&catalog_call->question);
}

void catalog_call_start(struct mcp_call *call, struct tools *tools, const char *const *words,
                        catalog_call_fn *answered)
{
    struct catalog_call *catalog_call = mem_alloc(sizeof *catalog_call);
    *catalog_call = (struct catalog_call){.call = call, .tools = tools, .answered = answered};
    catalog_call->question = catalog_ask(tools->catalog, words, on_answer, catalog_call);
    mcp_call_on_cancel(call, on_cancel, catalog_call);
}
