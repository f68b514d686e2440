#include "tools/tools.h"

bool tools_are_confined(const struct tools *tools)
{
    return spawner_sandbox(tools->cli->spawner)->backend != NULL;
}

struct launch_basis *tools_basis(const struct tools *tools)
{
    return tools->cli->basis;
}

const struct credentials *tools_credentials(const struct tools *tools)
{
    return &tools_basis(tools)->credentials;
}

bool tools_can_ask(const struct tools *tools, struct mcp_call *call)
{
    return tools->run->asks_client && mcp_call_can_ask(call);
}
