#include "gateway/request.h"

#include <string.h>

#include "base/text.h"
#include "gateway/undo/things.h"
#include "model/arns.h"

/* For text from a command that is to go into the log, or into a message. */
static const char *plain_name_or(const char *text, const char *otherwise)
{
    return text_is_plain_name(text) ? text : otherwise;
}

static bool is_signed_by_another(const struct request *request)
{
    return request->given && !json_text_at(request->given, "own_method");
}

const char *request_signing_name(const struct request *request)
{
    /* Only S3's hosts are open to a URL from a reply, whatever that says of itself. */
    if (is_signed_by_another(request))
        return "s3";
    return request->signature.service
               ? request->signature.service
               : plain_name_or(json_text_at(request->message, "signing_name"), "");
}

struct model request_model(const struct request *request)
{
    return (struct model){request->parts->table, request->operation.service};
}

bool request_is_for_s3(const struct request *request, const char *const *operations)
{
    return text_equal(request->operation.service, "s3") &&
           text_is_one_of(request->operation.name, operations);
}

bool request_is_agents_inference(const struct request *request)
{
    return request->permit->user_rules.is_exec &&
           things_only_runs_a_model(request->operation.service, request->operation.name);
}

bool request_has_bucket_in_host(const struct request *request)
{
    return text_equal(request->operation.service, "s3") && !request->operation.match.bucket_in_path;
}

bool request_has_unsure_bucket(const struct request *request)
{
    const struct host_match *match = &request->operation.match;
    return text_equal(request->operation.service, "s3") && match->bucket_in_path &&
           match->bucket_in_host;
}

void request_decode(struct request *request)
{
    const struct operation *operation = &request->operation;
    if (request->decoded.parameters || request->decoded.problem)
        return;
    /* S3's model has the bucket in the path. */
    size_t bucket_len = request_has_bucket_in_host(request) ? operation->match.bucket_len : 0;
    AUTO_FREE char *target =
        text_format("%s%.*s%s", bucket_len ? "/" : "", (int)bucket_len, request->url.host,
                    request->head.target + operation->match.base_len);
    request->decoded = decode_request(
        &(struct decode_input){request_model(request), operation->name, &request->head, target,
                               request->body.bytes, request->body.len});
}

static bool has_arns(const struct request *request)
{
    return request->operation.service && request->operation.name &&
           !is_signed_by_another(request) && !request_has_unsure_bucket(request) &&
           arns_are_known(request->operation.service, request->operation.name);
}

void request_name(struct request *request)
{
    struct permit *permit = request->permit;
    json_decref(request->decoded.parameters);
    request->decoded = (struct decoded){0};
    request->operation = naming_of(&(struct naming_input){
        .hosts = &permit->hosts,
        .services = table_services(permit->parts->table, request_signing_name(request)),
        .url = &request->url,
        .head = &request->head,
        .body = request->body.bytes,
        .body_len = request->body.len,
        .claimed_service = json_text_at(request->message, "service"),
        .claimed_name = json_text_at(request->message, "operation"),
        .denied = &permit->user_rules.deny,
    });
    if (has_arns(request))
        request_decode(request);
}

static const char *service_of(const struct request *request)
{
    return request->operation.service
               ? request->operation.service
               : plain_name_or(request_signing_name(request), REQUEST_UNKNOWN);
}

char *request_refusal(const struct request *request, const char *why)
{
    return request->operation.name
               ? text_format("%s %s %s", service_of(request), request->operation.name, why)
               : text_format("an operation of %s that cannot be named %s", service_of(request),
                             why);
}

const char *request_region(const struct request *request)
{
    return request->signature.region ? request->signature.region
                                     : plain_name_or(json_text_at(request->message, "region"), "");
}

json_t *request_facts(const struct request *request)
{
    const struct operation *operation = &request->operation;
    const char *decision = json_text_at(request->consent, "decision");
    if (request->is_refused && !text_equal(decision, "declined"))
        decision = "refused";
    /* Another's signature needs nothing of the user's identity, so the host says more. */
    AUTO_FREE char *host = is_signed_by_another(request)
                               ? text_format("%s:%d", request->url.host, request->url.port)
                               : NULL;
    return json_pack("{ss* ss ss ss ss ss* ss* ss* so* so*}", "host", host, "service",
                     service_of(request), "operation",
                     operation->name ? operation->name : REQUEST_UNKNOWN, "region",
                     request_region(request), "access", access_names[operation->access], "account",
                     plain_name_or(request->credential.account, NULL), "decision", decision,
                     "answer", json_text_at(request->consent, "answer"), "is_own_read",
                     request->is_own_read ? json_true() : NULL, "is_presigned",
                     request->is_presigning ? json_true() : NULL);
}

json_t *request_report_of(const struct request *request)
{
    json_t *report = json_pack("{so}", "request", request_facts(request));
    if (has_arns(request))
        arns_add(report, request->decoded.parameters);
    return report;
}

json_t *request_decode_reply(const struct request *request, const struct http_head *response,
                             const struct buf *body)
{
    return decode_reply(&(struct decode_input){request_model(request), request->operation.name,
                                               response, "", buf_text(body), body->len})
        .parameters;
}

void request_free(struct request *request)
{
    json_decref(request->consent);
    json_decref(request->given);
    json_decref(request->decoded.parameters);
    free(request->role_account);
    free(request->payload);
    free(request->fingerprint);
    url_free(&request->url);
    http_head_free(&request->head);
    spool_free(&request->body);
    signature_free(&request->signature);
    json_decref(request->credential.record);
}
