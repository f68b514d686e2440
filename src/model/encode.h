/* From parameters (shapes.h) to a request, for the reads that the gateway makes itself. It writes
 * forms, JSON, paths, queries and headers, which is all that such a read needs. */
#pragma once

#include "model/shapes.h"
#include "net/http_head.h"

/* Fills the empty `head`, with a target as the model's uri has it, and `body`. False if the
 * operation or a parameter is not in the model, or would need XML, CBOR, a time or a payload. The
 * caller frees both in any case. */
bool encode_request(struct model model, const char *operation, json_t *parameters,
                    struct http_head *head, struct buf *body);
