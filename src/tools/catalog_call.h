/* A call that is answered from one question to the catalog. */
#pragma once

#include "tools/tools.h"

/* It has to end the call. One of `answer` and `problem` is NULL. */
typedef void catalog_call_fn(struct mcp_call *call, struct tools *tools, json_t *answer,
                             const char *problem);

/* Cancelling the call withdraws the question. */
void catalog_call_start(struct mcp_call *call, struct tools *tools, const char *const *words,
                        catalog_call_fn *answered);
