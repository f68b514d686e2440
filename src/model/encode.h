/* From parameters (shapes.h) to a request, for those that the gateway makes itself: its reads, and
 * the changes of an undo. */
#pragma once

#include "model/shapes.h"
#include "net/http_head.h"

/* Fills the empty `head`, with a target as the model's uri has it, and `body`. False if the
 * operation or a parameter is not in the model, or would need CBOR or a time in JSON. The caller
 * frees both in any case. */
bool encode_request(struct model model, const char *operation, json_t *given,
                    struct http_head *head, struct buf *body);
