/* Sends one request to AWS, and passes on the response. It is the one way out for the CLI's
 * requests (conversation.h) and for those of all other programs (proxy/connection.h). */
#pragma once

#include "gateway/request.h"

struct exchange_options {
    int connect_ms, read_ms; /* for each wait on the upstream, or WAIT_FOR_EVER */
    const char *ca_file;     /* NULL for the one that the signing profile has */
    bool is_last;            /* the response tells the client that its connection ends */
};

/* Call once the request has its `url` and `head`. Returns the outcome, as a new reference:
 *
 *   answered    the whole response has been passed on. With "is_cut_off", the client has not been
 *               read to the end of its request, or has sent more
 *   refused     with a "reason"; the client has had no final response
 *   unreachable, connect_timeout, read_timeout, closed, tls_failed, proxy_failed
 *               perhaps with a "detail" */
json_t *exchange_run(struct request *request, struct exchange_options options);
/* The outcome for a head that could not be taken; or NULL if it was. */
json_t *exchange_check_head(enum http_parse result);
