/* The limits on HTTP connections that libevent lacks: how many there are, how long one may take
 * over a request, and how much all of them may have sent that is not yet handled. A request whose
 * headers or body are too long is refused here too, with a reply that names the limit. */
#pragma once

#include <event2/http.h>
#include <stdbool.h>

enum { CONNECTIONS_MAX = 1024 };

struct connections;
struct connection;

/* Watches every connection of `http`, which must be freed first. */
struct connections *connections_new(struct evhttp *http, long idle_seconds);
/* Whether any has output that has not been sent yet. */
bool connections_have_output(const struct connections *connections);
void connections_free(struct connections *connections);

/* The connection on which a whole request has just arrived. It now has no time limit. */
struct connection *connection_begin(struct connections *connections,
                                    struct evhttp_request *request);
/* `closed` is called if it closes before connection_end(), and is the last use of it. */
void connection_on_close(struct connection *connection, void (*closed)(void *arg), void *arg);
size_t connection_backlog(const struct connection *connection);
/* The reply is complete, so the time for the next request starts. */
void connection_end(struct connection *connection);
/* Closes it from the loop. */
void connection_drop(struct connection *connection);
