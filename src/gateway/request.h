/* One request from a command, and what the gateway has found out about it. */
#pragma once

#include "gateway/naming.h"
#include "gateway/permit.h"
#include "gateway/program.h"
#include "gateway/signature.h"
#include "gateway/spool.h"
#include "model/decode.h"
#include "net/downstream.h"

/* Start with REQUEST_OF(). */
struct request {
    struct permit *permit;
    /* The conversation's first line, or proxy/claims.h's. Nothing in it is trusted. */
    const json_t *message;
    int conversation;          /* it becomes readable when the command gives up */
    struct downstream *client; /* from which the body comes, and to which the response goes */
    struct program *program;   /* NULL for a request of the CLI's */
    const char *obstacle;      /* a reason to refuse it, whatever it is; or NULL */
    const struct gateway_parts *parts; /* the permit's */
    const char *ca_file;               /* the one that its sender has named, or NULL */
    struct url url;
    struct http_head head;
    struct spool body; /* it has no bytes if the body streams */

    struct signature signature; /* empty if it has none that the gateway can read */
    char *payload;              /* the body's hash, as the signature has it */
    struct operation operation;
    struct decoded decoded;       /* empty until request_decode() */
    struct credential credential; /* what signs it; may be empty */
    char *role_account;           /* if it asks for a role's keys: their account, or NULL */
    enum rule role_rule;          /* and the rule that any keys in its reply get */

    json_t *consent;    /* the server's answer, if it was asked; see approval/consent.h */
    char *fingerprint;  /* then also this, which is the same for each try at the request */
    json_t *given;      /* if it is for a URL that a command was given: as from given_urls_find() */
    bool is_presigning; /* it is not sent, and its URL is given out */
    bool is_own_read, is_undo;   /* it is the gateway's own: see own_request.h */
    struct recording *recording; /* of a change, in the journal; see undo/recording.h */
    bool is_refused, hides_members;
    bool would_be_secret; /* it is a read only because those are hidden */
};
#define REQUEST_OF(its_permit, its_message, socket)                                                \
    ((struct request){its_permit, its_message, socket, .parts = (its_permit)->parts,               \
                      .body = SPOOL_EMPTY})

/* In the log, for a service, an operation or an error that has no plain name. */
#define REQUEST_UNKNOWN "unknown"

/* The name under which it is signed, or else the one that the message gives. Never NULL. */
const char *request_signing_name(const struct request *request);
/* Likewise for its region. */
const char *request_region(const struct request *request);
/* Fills in `operation`, once the head, the signature and any spooled body are there. */
void request_name(struct request *request);
/* Fills in `decoded`, unless that is done. Call it before the request has its real signature.
 * request_name() has called it if the log will want ARNs. */
void request_decode(struct request *request);
/* The model of its service, once it has been named. */
struct model request_model(const struct request *request);
/* Whether it is one of these operations of S3. */
bool request_is_for_s3(const struct request *request, const char *const *operations);
/* Whether a program under `aws-mcp exec` only asks a model on Bedrock for an answer with it. */
bool request_is_agents_inference(const struct request *request);
bool request_has_bucket_in_host(const struct request *request);
/* Whether it is for S3, at a host that may have the bucket in its name or in the path. */
bool request_has_unsure_bucket(const struct request *request);
/* A reason for refusing it: its service and operation, and then `why`. Allocated. */
char *request_refusal(const struct request *request, const char *why);
/* Its service, operation, region, class and account, as an entry in the log has them. A new
 * reference. */
json_t *request_facts(const struct request *request);
/* Those facts and its ARNs, as audit/operations.h describes a report. A new reference. */
json_t *request_report_of(const struct request *request);
/* The parameters of its reply, as a new reference; or NULL. */
json_t *request_decode_reply(const struct request *request, const struct http_head *response,
                             const struct buf *body);
/* Any recording must have ended. */
void request_free(struct request *request);
#define AUTO_REQUEST __attribute__((cleanup(request_free))) struct request
