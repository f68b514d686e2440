/* The console's HTTP: one request on each connection, whose body is ignored. A request for another
 * host, or from a page of another origin, is refused here. Each response has the page's security
 * policy. */
#pragma once

#include "net/http_connection.h"

struct web;

/* It has to call web_respond() or web_hold() before it returns. */
typedef void web_handler(void *arg, struct http_connection *request, const struct http_head *head);

/* Listens on 127.0.0.1. With a `port` of 0, that gets a free one. NULL and errno on failure. */
struct web *web_open(struct event_base *base, int *port, web_handler *handle, void *arg);
/* The request is not to be used after this. */
void web_respond(struct http_connection *request, enum http_status status, const char *type,
                 const char *body);
/* Leaves the request unanswered until web_retry_held(), which gives each held request to the
 * handler again. */
void web_hold(struct web *web, struct http_connection *request);
void web_retry_held(struct web *web);
void web_close(struct web *web);
