/* The reply to one HTTP request: whole, or as a stream of server-sent events. */
#pragma once

#include <event2/http.h>

#include "transport/connections.h"

/* libevent names the other status codes that are used here, and this one only from 2.2 on. */
#ifndef HTTP_ACCEPTED
#define HTTP_ACCEPTED 202
#endif
enum { HTTP_UNSUPPORTED_MEDIA = 415 };

struct response;

struct response *response_new(struct connections *connections, struct evhttp_request *request);
/* NULL if the request lacks it. */
const char *response_request_header(const struct response *response, const char *name);
/* The request's body, valid until the reply starts. */
const char *response_request_body(const struct response *response, size_t *len);
enum evhttp_cmd_type response_request_method(const struct response *response);
const struct evhttp_uri *response_request_uri(const struct response *response);

void response_add_header(struct response *response, const char *name, const char *value);
/* `gone` is called if the client leaves first. The response has been freed by then. */
void response_on_gone(struct response *response, void (*gone)(void *arg), void *arg);

/* Each of these three frees the response. `json` may be empty. */
void response_send(struct response *response, int status, const char *json);
void response_refuse(struct response *response, int status, const char *message);
void response_end_stream(struct response *response);

/* Comments keep the stream alive through proxies. */
void response_start_stream(struct response *response);
/* An event that is not `essential` is dropped when the client is behind. `data` is one line. */
void response_send_event(struct response *response, const char *name, const char *data,
                         bool essential);
