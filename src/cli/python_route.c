#include "cli/python_route.h"

#include "aws/cli_inputs.h"
#include "aws/seal.h"
#include "base/env.h"
#include "base/text.h"

#define INSTEAD "Run `aws` through subprocess instead, or ask the user to change that."

static char *why_not_sealed(const struct cli *cli)
{
    if (!cli->runs.gateway)
        return text_copy(
            "boto3 reaches AWS only through the gateway, and AWS_MCP_GATEWAY is off. " INSTEAD);
    return text_format("boto3 is always sealed, which this server cannot do (%s). " INSTEAD,
                       cli->why_no_reader);
}

struct python_route python_route_of(struct cli *cli)
{
    enum tool_access access = cli->plan->options.tool_access;
    if (!spawner_sandbox(cli->spawner)->backend || access == TOOL_ACCESS_CREDENTIALS)
        return (struct python_route){
            .problem = text_copy("scripts have the keys here, so boto3 connects by itself."),
            .has_network = true,
            .is_direct = true,
        };
    struct python_route route = {.has_network = access == TOOL_ACCESS_NETWORK};
    struct cli *sealed = cli->runs.is_sealed ? cli : cli->runs.gateway ? cli->reader : NULL;
    route.problem = sealed ? text_copy(seal_obstacle(sealed->plan)) : why_not_sealed(cli);
    route.sealed = route.problem ? NULL : sealed;
    route.is_direct = route.has_network && route.problem;
    return route;
}

static bool is_for_boto3(const char *entry)
{
    return cli_input_of(entry) & (INPUT_SETTING | INPUT_CA_FILE) &&
           text_matches_one_of(entry, WORDS("AWS_*", "BOTO*", "REQUESTS_CA_BUNDLE=*")) &&
           !text_starts(entry, "AWS_CLI_");
}

/* The user's settings that the CLI has, and the tool jail lacks. */
static json_t *variables_of(const struct launch_plan *plan)
{
    AUTO_STRV entries = {0};
    STRV_FOREACH (entry, &plan->run_env)
        if (text_matches_one_of(entry, WORDS("AWS_BEARER_TOKEN_*=" STAND_IN_PLACEHOLDER)) ||
            is_for_boto3(entry))
            strv_add(&entries, entry);
    return json_texts(&entries);
}

/* By these, Python tells what the script has changed. */
static json_t *first_values_of(const struct launch_plan *plan)
{
    AUTO_STRV entries = {0};
    env_copy_matching(&entries, &plan->tool_env, WORDS("HOME", "AWS_*PROFILE", "AWS_*REGION"));
    return json_texts(&entries);
}

json_t *python_route_describe(const struct python_route *route, const struct cli *cli)
{
    json_t *answer =
        json_pack("{sb sb so so}", "is_direct", route->is_direct, "has_network", route->has_network,
                  "problem", json_text(route->problem), "first_values", first_values_of(cli->plan));
    const struct launch_plan *plan = route->sealed ? route->sealed->plan : NULL;
    if (plan)
        json_object_update_new(answer,
                               json_pack("{so so}", "config", json_text(plan->sealed_config),
                                         "variables", variables_of(plan)));
    return answer;
}
