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
    /* Another's signature needs nothing of the user's identity, so the host says more. */
    AUTO_FREE char *host = is_signed_by_another(request)
                               ? text_format("%s:%d", request->url.host, request->url.port)
                               : NULL;
    return json_pack("{ss* ss ss ss ss ss* ss* ss*}", "host", host, "service", service_of(request),
                     "operation", operation->name ? operation->name : UNKNOWN, "region",
                     request_region(request), "access", access_names[operation->access], "account",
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

static bool send_report(const struct request *request, json_t *report)
{
    return request->program ? program_report(request->program, report)
                            : permit_report(request->permit, report);
}

char *request_report(const struct request *request)
{
    /* A run that has a profile's keys is logged under the profile alone. */
    bool has_own_keys = !request->credential.definition && !request->given;
    const char *key_id = has_own_keys ? request->signature.key_id : NULL;
    char *problem =
        request->program
            ? program_enter_run(request->program, request->credential.profile,
                                key_id && text_starts(key_id, STAND_IN_PREFIX) ? NULL : key_id)
            : NULL;
    return problem || send_report(request, report_of(request))
               ? problem
               : text_copy("the command has ended.");
}

void request_report_error(const struct request *request, const char *code)
{
    json_t *report = report_of(request);
    json_object_set_new(report, "error", json_string(plain_name_or(code, UNKNOWN)));
    send_report(request, report);
}

void request_free(struct request *request)
{
    json_decref(request->consent);
    json_decref(request->given);
    free(request->payload);
    free(request->fingerprint);
    url_free(&request->url);
    http_head_free(&request->head);
    spool_free(&request->body);
    signature_free(&request->signature);
    json_decref(request->credential.record);
}
