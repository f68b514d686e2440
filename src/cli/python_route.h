/* How boto3 in a script reaches AWS, which follows from the server's settings. */
#pragma once

#include "cli/cli.h"

struct python_route {
    /* The gateway's plan, whose sealed config it uses; or NULL. */
    const struct launch_plan *sealed;
    char *problem; /* why it cannot use the gateway; the caller frees it */
    /* Scripts have the network, so a client with keys of its own can connect by itself. */
    bool has_network;
    /* Scripts have the user's keys too, or no other way than by themselves: botocore is left as it
     * is. */
    bool is_direct;
};

/* For the scripts of a call with this plan. It brings the sealed config up to date. */
struct python_route python_route_of(struct cli *cli, const struct launch_plan *plan);
/* The answer to PYTHON_ASKS_SETTINGS. It holds no secret. */
json_t *python_route_describe(const struct python_route *route, const struct launch_plan *own);
