#include "cli/python_route.h"

#include "aws/cli_inputs.h"
#include "aws/seal.h"
#include "base/env.h"
#include "base/text.h"

struct python_route python_route_of(struct cli *cli, const struct launch_plan *plan)
{
    enum tool_access access = plan->options.tool_access;
    if (!spawner_sandbox(cli->spawner)->backend || access == TOOL_ACCESS_CREDENTIALS)
        return (struct python_route){
            .problem = text_copy("scripts have the keys here, so boto3 connects by itself."),
            .has_network = true,
            .is_direct = true,
        };
    struct launch_plan *sealed = gateway_process_options(cli->runs.gateway)->plan;
    struct python_route route = {.has_network = access == TOOL_ACCESS_NETWORK};
    if (seal_obstacle(sealed))
        route.problem =
            text_format("boto3 is always sealed, but %s Run `aws` through subprocess instead.",
                        sealed->seal_obstacle);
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
    cli_inputs_copy(&entries, &plan->tool_env, INPUT_PROXY);
    return json_texts(&entries);
}

json_t *python_route_describe(const struct python_route *route, const struct launch_plan *own)
{
    json_t *answer =
        json_pack("{sb sb so so}", "is_direct", route->is_direct, "has_network", route->has_network,
                  "problem", json_text(route->problem), "first_values", first_values_of(own));
    const struct launch_plan *plan = route->sealed;
    if (plan)
        json_object_update_new(answer,
                               json_pack("{so so}", "config", json_text(plan->sealed_config),
                                         "variables", variables_of(plan)));
    return answer;
}
