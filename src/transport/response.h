/* The three forms of a reply on the HTTP transports: a JSON body, an error, and a stream of
 * server-sent events. */
#pragma once

#include "net/http_connection.h"

/* Each completes the reply. `json` may be empty, and `message` goes into a JSON-RPC error. */
void response_send(struct http_connection *connection, enum http_status status, const char *json);
void response_refuse(struct http_connection *connection, enum http_status status,
                     const char *message);

/* Comments keep the stream alive through proxies, until http_connection_end_stream(). */
void response_start_stream(struct http_connection *connection);
/* An event that is not `essential` is dropped when the client is behind. `data` is one line. */
void response_send_event(struct http_connection *connection, const char *name, const char *data,
                         bool essential);
