#include "gateway/request.h"

#include <string.h>

#include "base/text.h"
#include "gateway/target.h"

enum { MAX_ARNS = 50 };

#define UNKNOWN "unknown"

/* For text from a command or from AWS that is to go into the log, or into a message. */
static const char *plain_name_or(const char *text, const char *otherwise)
{
    return text_is_plain_name(text) ? text : otherwise;
}

const char *request_signing_name(const struct request *request)
{
    return request->signature.service
               ? request->signature.service
               : plain_name_or(json_text_at(request->message, "signing_name"), "");
}

void request_name(struct request *request)
{
    struct permit *permit = request->permit;
    request->operation = naming_of(&(struct naming_input){
        .hosts = &permit->hosts,
        .services = table_services(permit->parts->table, request_signing_name(request)),
        .url = &request->url,
        .head = &request->head,
        .body = request->body.bytes,
        .body_len = request->body.len,
        .claimed_service = json_text_at(request->message, "service"),
        .claimed_name = json_text_at(request->message, "operation"),
    });
}

static const char *service_of(const struct request *request)
{
    return request->operation.service ? request->operation.service
                                      : plain_name_or(request_signing_name(request), UNKNOWN);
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
    return json_pack("{ss ss ss ss ss* ss* ss*}", "service", service_of(request), "operation",
                     operation->name ? operation->name : UNKNOWN, "region", request_region(request),
                     "access", access_names[operation->access], "account",
                     plain_name_or(request->credential.account, NULL), "decision", decision,
                     "answer", json_text_at(request->consent, "answer"));
}

/* Only the CLI can make ARNs of its parameters, so they come with the message. If the request does
 * not bear out every one, none is believed. */
static json_t *claimed_arns(const struct request *request, const char *key)
{
    AUTO_STRV arns = json_strings(json_object_get(request->message, key), NULL);
    STRV_FOREACH (arn, &arns)
        if (arns.count > MAX_ARNS || !target_mentions(request, arn))
            return json_array();
    return json_texts(&arns);
}

static json_t *report_of(const struct request *request)
{
    return json_pack("{so so so}", "request", request_facts(request), "resources",
                     claimed_arns(request, "resources"), "sources",
                     claimed_arns(request, "sources"));
}

bool request_report(const struct request *request)
{
    return permit_report(request->permit, report_of(request));
}

void request_report_error(const struct request *request, const char *code)
{
    json_t *report = report_of(request);
    json_object_set_new(report, "error", json_string(plain_name_or(code, UNKNOWN)));
    permit_report(request->permit, report);
}

void request_free(struct request *request)
{
    json_decref(request->consent);
    free(request->payload);
    free(request->fingerprint);
    url_free(&request->url);
    http_head_free(&request->head);
    spool_free(&request->body);
    signature_free(&request->signature);
    json_decref(request->credential.record);
}
