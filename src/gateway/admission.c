#include "gateway/admission.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "gateway/accounts.h"
#include "gateway/chunks.h"
#include "gateway/control.h"
#include "gateway/keys.h"
#include "gateway/permission.h"
#include "gateway/rehearsal.h"
#include "gateway/report.h"
#include "gateway/undo/recording.h"

enum { MAX_RANGE = 40 };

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
        return accounts_check_role(request);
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
        !table_is_region(request->parts->table, region))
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
    if (request->operation.is_denied)
        return request_refusal(request,
                               request->operation.name
                                   ? "is in AWS_MCP_DENY, and so is never sent. Do not try "
                                     "another way; only the user can change that."
                                   : "could be one that is in AWS_MCP_DENY.");
    AUTO_BUF head = {0};
    http_head_write(&request->head, &head);
    /* A rehearsal sends no change, and in the real run the script will have the real value. */
    bool is_rehearsed = request->permit->rehearses && request->operation.access == ACCESS_WRITE;
    /* An agent tells its model all that it has seen, and nothing of that takes a value's place. */
    bool may_store = !request_is_agents_inference(request);
    if (may_store && !is_rehearsed &&
        (strstr(head.data, HIDDEN_MARK) || body_has(request, HIDDEN_MARK)))
        return request_refusal(request, ADMISSION_HAS_MARK);
    if (may_store && body_has(request, STAND_IN_PREFIX))
        return request_refusal(request, "would store a stand-in, which is no real key and works "
                                        "only in this server.");
    const char *payload = http_head_get(&request->head, "X-Amz-Content-SHA256");
    if (payload && text_starts(payload, "STREAMING-AWS4-") &&
        (request->body.bytes || !chunks_are_signed(payload)))
        return request_refusal(request,
                               "signs its body piece by piece, which the gateway does only "
                               "for an object in S3. Events to AWS need HTTP/2.");
    /* STS and S3 Express might answer a request that cannot be named with keys, in a form that the
     * gateway would not recognise. The holder of a URL gets the reply without the gateway. */
    const char *name = request_signing_name(request);
    bool may_issue_keys = text_is_one_of(name, WORDS("sts", "s3express")) ||
                          (signature_is_for_s3(name) && query_has(request, WORDS("session")));
    if (request->operation.name ? request->operation.issues_keys && request->is_presigning
                                : may_issue_keys)
        return request_refusal(request, "might return real keys, which no command may have.");
    return NULL;
}

/* So that CloudTrail shows which requests were the assistant's. The plugin does it for the CLI. */
static void mark_user_agent(struct http_head *head)
{
    const char *agent = http_head_get(head, "User-Agent");
    AUTO_FREE char *marked =
        agent && !strstr(agent, " app/") ? text_format("%s app/aws-mcp", agent) : NULL;
    if (marked)
        http_head_set(head, "User-Agent", marked);
}

static char *allow_and_sign(struct request *request)
{
    char *refusal = permission_check(request);
    if (refusal || rehearsal_has_taken(request))
        return refusal;
    recording_prepare(request);
    if (request->program && !request->is_presigning)
        mark_user_agent(&request->head);
    return keys_sign(request);
}

static char *sign(struct request *request)
{
    char *refusal = keys_identify(request);
    refusal = refusal ? refusal : accounts_check_role(request);
    return refusal ? refusal : allow_and_sign(request);
}

char *admission_of_own(struct request *request)
{
    char *refusal = check_host(request);
    refusal = refusal ? refusal : check_contents(request);
    return refusal ? refusal : allow_and_sign(request);
}

static bool is_plain_range(const char *range)
{
    const char *span = text_starts(range, "bytes=") ? text_after(range, "=") : "?";
    return strlen(range) < MAX_RANGE && !span[strspn(span, "0123456789-")];
}

/* Anyone can put a URL into a reply, as into a tag. So such a URL only fetches from S3, and in
 * aws_cli_read nothing of the request but its range reaches the bucket's owner. */
static char *check_given(struct request *request)
{
    struct http_head *head = &request->head;
    const char *own_method = json_text_at(request->given, "own_method");
    request->credential.profile = json_text_at(request->given, "profile");
    request->credential.account = json_text_at(request->given, "account");
    request->credential.rule = json_text_at(request->given, "rule");
    /* An error may quote the URL, and a compressed one could not be searched for its secrets. */
    http_head_set(head, "Accept-Encoding", "identity");
    if (own_method)
        return text_equal(head->method, own_method) ? permission_check(request)
                                                    : keys_refuse_foreign(request);
    if (!text_is_one_of(head->method, WORDS("GET", "HEAD")) || !request->body.bytes ||
        request->body.len || http_head_get(head, "Transfer-Encoding"))
        return request_refusal(request, "uses a URL from a reply, which can only be fetched.");
    if (request->permit->only_reads && !json_is_true(json_object_get(request->given, "is_hidden")))
        return request_refusal(request, "uses a URL that aws_cli_read was not given as a stand-in. "
                                        "Use aws_cli_script for it.");
    const char *range = http_head_get(head, "Range");
    bool has_plain_range = http_head_count(head, "Range") == 1 && is_plain_range(range);
    for (size_t i = head->names.count; request->permit->only_reads && i-- > 0;) {
        AUTO_FREE char *name = text_lowered(head->names.items[i]);
        if (!text_is_one_of(name, WORDS("host", "accept-encoding")) &&
            !(text_equal(name, "range") && has_plain_range)) {
            strv_remove(&head->names, i);
            strv_remove(&head->values, i);
        }
    }
    request->operation.access = ACCESS_READ;
    return NULL;
}

char *admission_of_request(struct request *request)
{
    char *refusal = request->obstacle ? text_copy(request->obstacle) : check_host(request);
    if (refusal || (refusal = check_contents(request)) ||
        (refusal = permit_why_halted(request->permit)))
        return refusal;
    if (request->given)
        return check_given(request);
    const char *authorization = http_head_get(&request->head, "Authorization");
    if (!authorization)
        return request->signature.key_id ? sign(request) : check_unsigned(request);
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
    request->head.method = text_copy(json_text_or_empty(message, "method"));
    request->head.target = url_target(&request->url);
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
    request->is_presigning = true;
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

static void note_as_given(const struct request *request)
{
    AUTO_FREE char *url = url_with_target(&request->url, request->head.target);
    given_urls_add(request->parts->given_urls,
                   (struct given_url){url, request->credential.profile, request->head.method,
                                      request->credential.account, request->credential.rule});
}

json_t *admission_of_url(struct request *request)
{
    char *refusal = presign(request);
    if (refusal && request->operation.name)
        report_refused(request);
    refusal = refusal ? refusal : report_sending(request);
    if (!refusal)
        note_as_given(request);
    json_t *answer = refusal ? control_refusal(refusal)
                             : json_pack("{ss}", "query", text_after(request->head.target, "?"));
    recording_end(request);
    request_free(request);
    return answer;
}
