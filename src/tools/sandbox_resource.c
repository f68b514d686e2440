#include "base/text.h"
#include "tools/tools.h"

static void read_sandbox(struct mcp_call *call, void *context, const char *variable)
{
    const struct tools *tools = context;
    struct launch_basis *basis = tools_basis(tools);
    free(launch_basis_make_folders(basis));
    AUTO_LAUNCH_CONTEXT jail = launch_context_for_tools(basis);
    /* Unconfined, the policy limits nothing. */
    bool confined = tools_are_confined(tools);
    AUTO_STRV readable = sandbox_policy_list(&jail.policy, SANDBOX_READ);
    AUTO_STRV writable = sandbox_policy_list(&jail.policy, SANDBOX_WRITE);
    AUTO_STRV everything = strv_of(WORDS("/"));
    mcp_resource_succeed(
        call,
        json_pack(
            "{ss so so so ss sb}", "backend", cli_backend_name(tools->cli), "workspace",
            json_text(basis->options.workspace), "writable",
            json_texts(confined ? &writable : &everything), "readable",
            json_texts(confined ? &readable : &everything), "tool_access",
            tool_access_names[confined ? basis->options.tool_access : TOOL_ACCESS_CREDENTIALS],
            "sealed", basis->options.is_sealed));
}

const struct mcp_resource sandbox_resource = {
    .uri = "aws://config/sandbox",
    .name = "aws_sandbox",
    .description = "What commands may read, write and reach on this machine.",
    .read = read_sandbox,
};
