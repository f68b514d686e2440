#include "gateway/request.h"

#include <string.h>

#include "base/text.h"

enum { MAX_WORD = 128 };

#define UNKNOWN "unknown"

/* Only a plain word of a command's or a server's goes into the log, or into a message. */
static const char *word_or(const char *text, const char *otherwise)
{
    return text && strlen(text) <= MAX_WORD && text_is_word(text, "-_.*,") ? text : otherwise;
}

const char *request_signing_name(const struct request *request)
{
    return request->signature.service ? request->signature.service
                                      : word_or(json_text_at(request->order, "signing_name"), "");
}

void request_name(struct request *request)
{
    struct pass *pass = request->pass;
    request->operation = naming_of(&(struct naming_input){
        .hosts = &pass->hosts,
        .services = table_services(pass->parts->table, request_signing_name(request)),
        .url = &request->url,
        .head = &request->head,
        .body = request->body.bytes,
        .body_len = request->body.len,
        .claimed_service = json_text_at(request->order, "service"),
        .claimed_name = json_text_at(request->order, "operation"),
    });
}

static const char *service_of(const struct request *request)
{
    return request->operation.service ? request->operation.service
                                      : word_or(request_signing_name(request), UNKNOWN);
}

char *request_title(const struct request *request)
{
    return request->operation.name
               ? text_format("%s %s", service_of(request), request->operation.name)
               : text_format("an operation of %s that cannot be named", service_of(request));
}

static json_t *facts_of(const struct request *request)
{
    const struct operation *operation = &request->operation;
    const char *region = request->signature.region
                             ? request->signature.region
                             : word_or(json_text_at(request->order, "region"), "");
    return json_pack("{ss ss ss ss ss*}", "service", service_of(request), "operation",
                     operation->name ? operation->name : UNKNOWN, "region", region, "access",
                     access_names[operation->access], "account",
                     word_or(request->credential.account, NULL));
}

bool request_report(const struct request *request, const char *decision)
{
    json_t *facts = facts_of(request);
    if (decision)
        json_object_set_new(facts, "decision", json_string(decision));
    return pass_report(request->pass, json_pack("{so}", "request", facts));
}

void request_report_error(const struct request *request, const char *code)
{
    pass_report(request->pass, json_pack("{so ss}", "request", facts_of(request), "error",
                                         word_or(code, UNKNOWN)));
}

void request_free(struct request *request)
{
    url_free(&request->url);
    http_head_free(&request->head);
    spool_free(&request->body);
    signature_free(&request->signature);
    credential_free(&request->credential);
}
