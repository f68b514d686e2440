/* What running a call needs. */
#pragma once

#include "catalog/catalog.h"
#include "cli/cli.h"
#include "output/store.h"

/* Made by app/, which owns the parts. */
struct run_context {
    struct cli *cli;
    struct catalog *catalog;
    struct store *store;
    size_t max_output;
    bool limits_size;       /* of a whole result, besides the characters of its output */
    bool private_workspace; /* it is not where the server was started */
};
