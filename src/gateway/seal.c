#include "gateway/seal.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "gateway/permission.h"
#include "gateway/signing.h"

#define BEARER "Bearer "
#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"
enum { MAX_NAME = 256 };

json_t *seal_refusal(char *reason)
{
    json_t *answer = json_pack("{ss so}", "outcome", "refused", "reason", json_text(reason));
    free(reason);
    return answer;
}

char *seal_with_advice(const struct permit *permit, char *reason)
{
    if (!reason || !permit->only_reads)
        return reason;
    AUTO_FREE char *plain = reason;
    return text_format("%s aws_cli_read is always sealed. Unless the whole server is, "
                       "aws_cli_pipeline or aws_cli_script can do this.",
                       plain);
}

/* Only these members of a resolver's answer are for a command to see. */
static json_t *public_part(const json_t *resolved)
{
    json_t *answer = json_object();
    for (const char *const *key =
             WORDS("key_id", "expires", "account", "method", "region", "error", "is_deferred");
         *key; key++)
        if (json_object_get(resolved, *key))
            json_object_set_new(answer, *key, json_deep_copy(json_object_get(resolved, *key)));
    return answer;
}

json_t *seal_hand_out(struct permit *permit, const json_t *message)
{
    struct profile_query query = {
        .profile = json_text_or_empty(message, "profile"),
        .token_for = json_text_at(message, "token_for"),
        .version = json_text_or_empty(permit->rules, "files_version"),
    };
    /* Keys in the server's variables must get the rules of the current profile, and no other. */
    query.is_named = json_is_true(json_object_get(message, "is_named")) ||
                     !text_equal(query.profile, json_text_at(permit->rules, "profile"));
    if (strlen(query.profile) > MAX_NAME ||
        (query.token_for && *query.token_for &&
         !table_services(permit->parts->table, query.token_for)))
        return seal_refusal(text_copy("there is no such profile or service."));
    AUTO_JSON *resolved = profiles_resolve(permit->parts->profiles, &query);
    if (json_text_at(resolved, "problem"))
        return seal_refusal(text_copy(json_text_at(resolved, "problem")));
    json_t *answer = public_part(resolved);
    struct credential real = {
        .key_id = text_copy(json_text_at(resolved, "key_id")),
        .secret = text_copy(json_text_at(resolved, "secret")),
        .token = text_copy(json_text_at(resolved, "token")),
        .profile = text_copy(query.profile),
        .account = text_copy(json_text_at(resolved, "account")),
    };
    AUTO_FREE char *stand_in = real.secret ? vault_add(permit->parts->vault, &real) : NULL;
    json_object_update_new(
        answer, json_pack("{ss* sb}", "stand_in", stand_in, "has_token", real.token != NULL));
    credential_free(&real);
    return answer;
}

struct signed_text {
    const struct request *request;
    const char *payload;
};

static bool has_signed(void *arg, const char *stand_in)
{
    const struct signed_text *text = arg;
    return signature_is_by(&text->request->signature, &text->request->head, text->payload,
                           stand_in);
}

static bool is_presented(void *token, const char *stand_in)
{
    return text_equal(token, stand_in);
}

static char *refuse_foreign_keys(const struct request *request)
{
    AUTO_FREE char *title = request_title(request);
    char *reason = text_format(
        "%s has keys or a token that this server did not issue, or no longer knows. "
        "boto3, aws_cli_read and commands under AWS_MCP_SEALED work only with the user's "
        "profiles, and with stand-ins that one of them got from STS or from "
        "`aws configure export-credentials`.",
        title);
    return seal_with_advice(request->permit, reason);
}

/* Checking the stand-in's signature also shows that the gateway reads the request as its sender
 * does, so a signature that AWS would reject is never made. */
static bool find_signer(struct request *request, const char *payload)
{
    return vault_find(request->permit->parts->vault, request->signature.key_id, has_signed,
                      &(struct signed_text){request, payload}, &request->credential);
}

/* The header is believed where the body streams, and where it says that the body is not signed. */
static char *payload_of(const struct request *request)
{
    const char *claimed = http_head_get(&request->head, "X-Amz-Content-SHA256");
    if (claimed && (!request->body.bytes || text_after(claimed, UNSIGNED_PAYLOAD)))
        return text_copy(claimed);
    return signing_hash(request->body.bytes, request->body.len);
}

static char *sign(struct request *request)
{
    AUTO_FREE char *payload = payload_of(request);
    if (!find_signer(request, payload))
        return refuse_foreign_keys(request);
    char *refusal = permission_check(request);
    if (refusal)
        return refusal;
    /* A compressed reply could not be searched for secrets. */
    http_head_set(&request->head, "Accept-Encoding", "identity");
    signature_renew(&request->signature, &request->head, payload, &request->credential, time(NULL));
    return NULL;
}

static char *add_bearer_token(struct request *request, const char *header)
{
    /* It is a whole credential, and a server that echoed it would hand it to the command. */
    if (request->operation.is_by_pattern)
        return text_copy("with AWS_MCP_SEALED, a bearer token goes only to AWS's own hosts and to "
                         "endpoints in the user's config, and not to those in AWS_MCP_ENDPOINTS.");
    if (!request->operation.takes_bearer || !text_starts(header, BEARER) ||
        !vault_find(request->permit->parts->vault, NULL, is_presented,
                    (void *)(header + strlen(BEARER)), &request->credential))
        return refuse_foreign_keys(request);
    char *refusal = permission_check(request);
    if (refusal)
        return refusal;
    AUTO_FREE char *real = text_format(BEARER "%s", request->credential.secret);
    http_head_set(&request->head, "Accept-Encoding", "identity");
    http_head_set(&request->head, "Authorization", real);
    return NULL;
}

/* Whether it is signed in a way that the gateway does not read, and so with keys from elsewhere. */
static bool has_own_signature(const struct request *request)
{
    const char *query = text_after(request->head.target, "?");
    AUTO_FREE char *decoded = url_decode(query, query ? strlen(query) : 0);
    text_lower(decoded);
    const char *body = request->body.bytes;
    return text_has_one_of(decoded, WORDS("x-amz-credential=", "awsaccesskeyid=")) ||
           http_head_get(&request->head, "X-Amzn-Authorization") ||
           (body && memmem(body, request->body.len, "AWSAccessKeyId=", strlen("AWSAccessKeyId=")));
}

static char *check_unsigned(const struct request *request)
{
    if (has_own_signature(request))
        return refuse_foreign_keys(request);
    AUTO_FREE char *title = request_title(request);
    /* With no signature, the service is only the command's claim. A host that is merely listed may
     * serve anything, so there the method has to be a reading one too. */
    bool is_plain_read = !request->operation.is_by_pattern ||
                         text_is_one_of(request->head.method, WORDS("GET", "HEAD"));
    if (request->operation.access == ACCESS_READ && is_plain_read)
        return NULL;
    char *reason = text_format(
        "%s is not signed, and with AWS_MCP_SEALED an unsigned request may only read.", title);
    return seal_with_advice(request->permit, reason);
}

static char *check_host(const struct request *request)
{
    AUTO_FREE char *authority = url_authority(&request->url);
    AUTO_FREE char *with_port = text_format("%s:%d", request->url.host, request->url.port);
    const char *host = http_head_get(&request->head, "Host");
    if (!request->operation.is_host_allowed)
        return text_format("%s://%s is no host of AWS's for this service. With AWS_MCP_SEALED, the "
                           "user has to add any other to AWS_MCP_ENDPOINTS, as %s.",
                           request->url.is_secure ? "https" : "http", authority, with_port);
    if (http_head_count(&request->head, "Host") != 1 ||
        (strcasecmp(host, authority) != 0 && strcasecmp(host, with_port) != 0))
        return text_format("the Host header is not %s.", authority);
    return NULL;
}

/* STS and S3 Express might answer a request that cannot be named with keys, in a form that the
 * gateway would not recognise. */
static bool may_issue_keys_unseen(const struct request *request)
{
    const char *name = request_signing_name(request),
               *query = text_after(request->head.target, "?");
    AUTO_FREE char *decoded = url_decode(query, query ? strlen(query) : 0);
    return !request->operation.name &&
           (text_is_one_of(name, WORDS("sts", "s3express")) ||
            (signature_is_for_s3(name) && strcasestr(decoded, "session")));
}

char *seal_request(struct request *request)
{
    char *refusal = seal_with_advice(request->permit, check_host(request));
    if (refusal)
        return refusal;
    AUTO_FREE char *title = request_title(request);
    if (may_issue_keys_unseen(request))
        return text_format("with AWS_MCP_SEALED, %s is not sent, since it might return keys.",
                           title);
    const char *authorization = http_head_get(&request->head, "Authorization");
    if (request->signature.key_id)
        return sign(request);
    return authorization ? add_bearer_token(request, authorization) : check_unsigned(request);
}

static bool read_presigned(struct request *request)
{
    const json_t *message = request->message;
    if (!url_parse(json_text_or_empty(message, "url"), &request->url))
        return false;
    const char *rest = request->url.rest;
    request->head.method = text_copy(json_text_or_empty(message, "method"));
    request->head.target = text_format("%s%s", rest[0] == '/' ? "" : "/", rest);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(message, "headers"), name, value)
        if (!json_is_string(value) ||
            !http_head_add(&request->head, name, json_string_value(value)))
            return false;
    AUTO_FREE char *authority = url_authority(&request->url);
    return http_head_set(&request->head, "Host", authority) && spool_finish(&request->body) &&
           text_is_word(request->head.method, "") && http_is_target(request->head.target) &&
           signature_of_query(&request->head, &request->signature);
}

/* Whoever holds the URL can use it, and get the reply, with no gateway in between. */
static char *presign(struct request *request)
{
    if (!read_presigned(request))
        return text_copy("this is no URL with a SigV4 signature.");
    request_name(request);
    bool is_for_keys = request->operation.issues_keys || may_issue_keys_unseen(request);
    /* A presigned read is a secret. So is a token for logging in to a database, which is no
     * operation in any model, and is all that these two names sign. */
    if (request->operation.access == ACCESS_READ ||
        (!request->operation.name &&
         text_is_one_of(request->signature.service, WORDS("rds-db", "dsql")) &&
         text_equal(request->head.method, "GET")))
        request->operation.access = ACCESS_SECRET;
    if (!request->operation.name)
        request->operation.name = "presign";
    AUTO_FREE char *payload = signature_is_for_s3(request->signature.service)
                                  ? text_copy(UNSIGNED_PAYLOAD)
                                  : signing_hash("", 0);
    if (!find_signer(request, payload))
        return refuse_foreign_keys(request);
    if (is_for_keys)
        return text_copy("with AWS_MCP_SEALED, no URL is presigned that could return the keys of "
                         "STS or S3 Express.");
    char *refusal = permission_check(request);
    if (refusal)
        return refusal;
    signature_renew(&request->signature, &request->head, payload, &request->credential, time(NULL));
    return NULL;
}

json_t *seal_presign(struct permit *permit, const json_t *message)
{
    struct request request = REQUEST_OF(permit, message);
    char *refusal = presign(&request);
    if (refusal && request.operation.name)
        request_report_refusal(&request);
    else if (!refusal && !request_report(&request))
        refusal = text_copy("the command has ended.");
    json_t *answer = refusal ? seal_refusal(refusal)
                             : json_pack("{ss}", "query", text_after(request.head.target, "?"));
    request_free(&request);
    return answer;
}
