/* Finds the operations of a REST service that a request's method, path, query and headers fit. */
#pragma once

#include "gateway/hosts.h"
#include "net/http_head.h"

/* Adds the names of the most specific ones. It adds none if the query has a parameter that they do
 * not know, since that may select an operation which the CLI's models lack. */
void rest_routes_match(const json_t *service, const struct http_head *head,
                       const struct host_match *match, struct strv *names);
