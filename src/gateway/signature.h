/* The signature on a request: reading it, checking it, and replacing it with another key's. */
#pragma once

#include <time.h>

#include "gateway/vault.h"
#include "net/http_head.h"

/* An SDK that speaks HTTP/2 signs the host under this name. plugin/script/node.js passes such a
 * request on with a Host header. */
#define SIGNATURE_HOST_OF_HTTP2 ":authority"
/* What a signature adds to a URL's query, besides X-Amz-Expires. */
#define SIGNATURE_PARAMETERS                                                                       \
    WORDS("X-Amz-Algorithm", "X-Amz-Credential", "X-Amz-Date", "X-Amz-SignedHeaders",              \
          "X-Amz-Signature", "X-Amz-Security-Token", "X-Amz-S3session-Token", "X-Amz-Region-Set")

/* A zeroed struct is empty. */
struct signature {
    bool is_asymmetric;
    bool is_in_query; /* of a presigned URL */
    char *key_id, *region, *service;
    char *time; /* as in 20260131T093000Z */
    struct strv signed_headers;
    char *value;
};

/* Each is false unless the request has exactly one well-formed signature in that place. The caller
 * frees `signature` in any case. */
bool signature_of_header(const struct http_head *request, struct signature *signature);
bool signature_of_query(const struct http_head *request, struct signature *signature);
void signature_free(struct signature *signature);

/* Whether a service signs as S3 does: the path as it stands, and a body that it need not hash. */
bool signature_is_for_s3(const char *service);

/* `payload` is the body's hash, or a word such as UNSIGNED-PAYLOAD. */
bool signature_is_by(const struct signature *signature, const struct http_head *request,
                     const char *payload, const char *secret);
/* Signs the request again, at the time `now`, with the real keys. */
void signature_renew(struct signature *signature, struct http_head *request, const char *payload,
                     const struct credential *credential, time_t now);
/* A signature that follows `previous` in a chain which starts with this one, as in chunks.h. `kind`
 * ends the algorithm's name, and `hashes` the text to sign. Allocated. */
char *signature_in_chain(const struct signature *signature, const char *secret, const char *kind,
                         const char *previous, const char *hashes);
