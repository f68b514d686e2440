/* One request from a command, and what the gateway has found out about it. Of an unsealed one it
 * reads only the head: that CLI has the keys anyway, and reports its requests itself. */
#pragma once

#include "gateway/naming.h"
#include "gateway/permit.h"
#include "gateway/signature.h"
#include "gateway/spool.h"

/* Start with REQUEST_OF(). */
struct request {
    struct permit *permit;
    const json_t *message; /* the first line of the request; nothing in it is trusted */
    struct url url;
    struct http_head head;
    struct spool body; /* it has no bytes if the body streams */

    struct signature signature; /* empty if it has none that the gateway can read */
    struct operation operation;
    struct credential credential; /* what signs it; may be empty */

    json_t *consent;   /* the server's answer, if it was asked; see approval/consent.c */
    char *fingerprint; /* likewise */
    bool is_refused;
};
#define REQUEST_OF(its_permit, its_message)                                                        \
    ((struct request){.permit = (its_permit), .message = (its_message), .body = SPOOL_EMPTY})

/* The name under which it is signed, or else the one that the message gives. Never NULL. */
const char *request_signing_name(const struct request *request);
/* Fills in `operation`, once the head, the signature and any spooled body are there. */
void request_name(struct request *request);
/* Such as "ec2 DescribeInstances", for a message. Allocated. */
char *request_title(const struct request *request);
/* Its service, operation, region, class and account, as an entry in the log has them. A new
 * reference. */
json_t *request_facts(const struct request *request);
/* Tells the server that it is being sent, unless it is refused. False if the permit has ended. */
bool request_report(const struct request *request);
/* Tells the server that it is not sent. */
void request_report_refusal(struct request *request);
/* Tells the server that the request which was reported has failed. */
void request_report_error(const struct request *request, const char *code);
void request_free(struct request *request);
