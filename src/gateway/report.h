/* Tells the server what becomes of a request, for the audit log, and has undo/recording.h write a
 * change to the journal. Each request starts with one of the first three functions. */
#pragma once

#include "gateway/request.h"

/* The gateway's own codes for an error. After the first, a change may have worked. */
#define REPORT_NO_ANSWER "NoAnswer"
#define REPORT_REFUSED "AwsMcpRefused"

void report_refused(struct request *request);
/* Both return NULL once the log will have the request, or else an allocated reason to refuse it.
 * Call the second just before each try at sending it, or before its URL is given out. */
char *report_rehearsed(const struct request *request);
char *report_sending(struct request *request);

/* One of these follows report_sending(). A read that has succeeded needs none. */

/* No response has come that could be used. */
void report_error(struct request *request, const char *code);
/* The response has a status of failure. */
void report_failure(struct request *request, const struct http_head *response,
                    const struct buf *body);
/* The response has a status of success. If its body tells of a failure all the same, this reports
 * the failure and returns its allocated code. Otherwise it returns NULL. */
char *report_reply(struct request *request, const struct http_head *response,
                   const struct buf *body);
