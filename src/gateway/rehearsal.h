/* In a rehearsal the gateway answers each change itself, and sends nothing. */
#pragma once

#include "gateway/request.h"

/* The id of each upload in parts that a rehearsal starts. */
#define REHEARSAL_UPLOAD_ID "aws-mcp-rehearsal"

/* Whether the server has taken the request as a step of a plan, in place of its being sent. */
bool rehearsal_has_taken(const struct request *request);
/* Adds a whole response: a success in the request's protocol, with as little in it as SDKs take. */
void rehearsal_write_response(const struct request *request, struct buf *out);
