/* A refusal as an SDK understands it: HTTP 403 in the service's own error format, with the code
 * AwsMcpRefused. */
#pragma once

#include "gateway/request.h"

/* Adds the whole response, after which the connection closes. The request may be only partly
 * known. */
void refusal_write(const struct request *request, const char *reason, struct buf *out);
