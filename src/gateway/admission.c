#include "gateway/admission.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "gateway/control.h"
#include "gateway/keys.h"
#include "gateway/permission.h"

static bool body_has(const struct request *request, const char *text)
{
    return request->body.bytes &&
           memmem(request->body.bytes, request->body.len, text, strlen(text));
}

static bool query_has(const struct request *request, const char *const *lower_case)
{
    const char *query = text_after(request->head.target, "?");
    AUTO_FREE char *decoded = url_decode(query, query ? strlen(query) : 0);
    text_lower(decoded);
    return text_has_one_of(decoded, lower_case);
}

static char *check_unsigned(struct request *request)
{
    /* It is signed in a way that the gateway does not read, and so with keys from elsewhere. */
    if (query_has(request, WORDS("x-amz-credential=", "awsaccesskeyid=")) ||
        http_head_get(&request->head, "X-Amzn-Authorization") ||
        body_has(request, "AWSAccessKeyId="))
        return keys_refuse_foreign(request);
    /* Anyone can own a bucket that takes it, and its path would carry whatever was read. */
    if (request->permit->only_reads)
        return request_refusal(request,
                               "is not signed, and aws_cli_read sends no such request. Use "
                               "aws_cli_pipeline or aws_cli_script for it.");
    /* With no signature, the service is only the command's claim. A host that is merely listed may
     * serve anything, so there the method has to be a reading one too. */
    const struct operation *operation = &request->operation;
    bool is_trusted =
        !operation->is_by_pattern || text_is_one_of(request->head.method, WORDS("GET", "HEAD"));
    if (is_trusted && operation->access == ACCESS_READ)
        return NULL;
    request->credential.profile = json_text_at(request->permit->rules, "run_profile");
    if (is_trusted && request->credential.profile &&
        json_object_get(operation->facts, "is_unsigned"))
        return permission_check(request);
    return request_refusal(request,
                           "is not signed. Such a request may only read, unless AWS takes "
                           "no signature for it and the run has one of the user's profiles.");
}

static char *check_host(const struct request *request)
{
    AUTO_FREE char *authority = url_authority(&request->url);
    AUTO_FREE char *with_port = text_format("%s:%d", request->url.host, request->url.port);
    const char *host = http_head_get(&request->head, "Host"), *region = request_region(request);
    if (!request->operation.is_host_allowed && *region && strstr(authority, region) &&
        !table_is_region(request->permit->parts->table, region))
        return text_format("%s is not the name of a region; aws://config/regions lists them.",
                           region);
    if (!request->operation.is_host_allowed)
        return text_format("%s://%s is no host of AWS's for this service. The user can add another "
                           "host to AWS_MCP_ENDPOINTS, as %s.",
                           request->url.is_secure ? "https" : "http", authority, with_port);
    if (http_head_count(&request->head, "Host") != 1 ||
        (strcasecmp(host, authority) != 0 && strcasecmp(host, with_port) != 0))
        return text_format("the Host header is not %s.", authority);
    return NULL;
}

static char *check_contents(const struct request *request)
{
    AUTO_BUF head = {0};
    http_head_write(&request->head, &head);
    if (strstr(head.data, HIDDEN_MARK) || body_has(request, HIDDEN_MARK))
        return request_refusal(request, ADMISSION_HAS_MARK);
    if (body_has(request, STAND_IN_PREFIX))
        return request_refusal(request, "would store a stand-in, which is no real key and works "
                                        "only in this server.");
    /* STS and S3 Express might answer a request that cannot be named with keys, in a form that the
     * gateway would not recognise. The holder of a URL gets the reply without the gateway. */
    const char *name = request_signing_name(request);
    bool may_issue_keys = text_is_one_of(name, WORDS("sts", "s3express")) ||
                          (signature_is_for_s3(name) && query_has(request, WORDS("session")));
    if (request->operation.name ? request->operation.issues_keys && request->signature.is_in_query
                                : may_issue_keys)
        return request_refusal(request, "might return real keys, which no command may have.");
    return NULL;
}

static char *sign(struct request *request)
{
    char *refusal = keys_identify(request);
    refusal = refusal ? refusal : permission_check(request);
    return refusal ? refusal : keys_sign(request);
}

char *admission_of_request(struct request *request)
{
    char *refusal = check_host(request);
    if (refusal || (refusal = check_contents(request)))
        return refusal;
    const char *authorization = http_head_get(&request->head, "Authorization");
    if (!authorization)
        return check_unsigned(request);
    if (text_matches_one_of(authorization, WORDS("AWS4-* Credential=*[0-9]//*")))
        return request_refusal(request, "is signed for an empty region. Pass --region.");
    /* It is a whole credential, and a server that echoed it would hand it to the command. */
    if (!request->signature.key_id && request->operation.is_by_pattern)
        return text_copy("a bearer token goes only to AWS's own hosts and to endpoints in the "
                         "user's config, and not to those in AWS_MCP_ENDPOINTS.");
    return sign(request);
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

static char *presign(struct request *request)
{
    if (!read_presigned(request))
        return text_copy("this is no URL with a SigV4 signature.");
    request_name(request);
    char *refusal = check_contents(request);
    struct operation *operation = &request->operation;
    /* A presigned read is a secret. So is a token for logging in to a database, which is no
     * operation in any model, and is all that these two names sign. */
    if (operation->access == ACCESS_READ ||
        (!operation->name && text_is_one_of(request->signature.service, WORDS("rds-db", "dsql")) &&
         text_equal(request->head.method, "GET")))
        operation->access = ACCESS_SECRET;
    operation->name = operation->name ? operation->name : "presign";
    return refusal ? refusal : sign(request);
}

json_t *admission_of_url(struct permit *permit, const json_t *message, int conversation)
{
    struct request request = REQUEST_OF(permit, message, conversation);
    char *refusal = presign(&request);
    request.is_refused = refusal != NULL;
    if (request.operation.name && !request_report(&request) && !refusal)
        refusal = text_copy("the command has ended.");
    json_t *answer = refusal ? control_refusal(refusal)
                             : json_pack("{ss}", "query", text_after(request.head.target, "?"));
    request_free(&request);
    return answer;
}
