/* How boto3 in a script reaches AWS, which follows from the server's settings. */
#pragma once

#include "cli/cli.h"

struct python_route {
    /* The cli whose gateway and sealed config it uses, or NULL. An unsealed server borrows those of
     * the read tool. */
    struct cli *sealed;
    char *problem; /* why it cannot use the gateway; the caller frees it */
    /* Scripts have the network, so a client with keys of its own can connect by itself. */
    bool has_network;
    /* Scripts have the user's keys too, or no other way than by themselves: botocore is left as it
     * is. */
    bool is_direct;
};

/* For the scripts of a call that uses `cli`. It brings the sealed config up to date. */
struct python_route python_route_of(struct cli *cli);
/* The answer to PYTHON_ASKS_SETTINGS. It holds no secret. */
json_t *python_route_describe(const struct python_route *route, const struct cli *cli);
