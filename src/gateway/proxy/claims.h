/* What the CLI would have said about a request in its conversation's message. Another program says
 * none of it, so it is gathered from the request. None of it is trusted either. */
#pragma once

#include "gateway/request.h"

/* Takes the headers that are meant for the proxy out of `head`. Returns a new reference. */
json_t *claims_take(struct table *table, const struct url *origin, struct http_head *head);
