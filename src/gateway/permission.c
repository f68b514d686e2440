#include "gateway/permission.h"

#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "gateway/accounts.h"
#include "gateway/control.h"
#include "gateway/question.h"
#include "gateway/rehearsal.h"
#include "gateway/signing.h"
#include "gateway/waiting.h"

/* A command can make its own request fail, so the tries that one yes covers are counted. */
enum { MAX_RETRIES = 9, MAX_ANSWER = 4 * KIB };

/* The same for each try at one request, and for no other. Allocated. */
static char *fingerprint_of(const struct request *request)
{
    AUTO_BUF text = {0};
    AUTO_FREE char *body = signing_hash(request->body.bytes, request->body.len);
    buf_printf(
        &text, "%s %s %s:%d%s %s", request->credential.stand_in ? request->credential.stand_in : "",
        request->head.method, request->url.host, request->url.port, request->head.target, body);
    for (size_t i = 0; i < request->head.names.count; i++) {
        AUTO_FREE char *name = text_lowered(request->head.names.items[i]);
        if (!text_is_one_of(name, WORDS("authorization", "x-amz-date", "x-amz-security-token",
                                        "x-amz-s3session-token", "amz-sdk-request", "user-agent",
                                        "accept-encoding")))
            buf_printf(&text, "\n%s: %s", name, request->head.values.items[i]);
    }
    return signing_hash(text.data, text.len);
}

/* The same for all the parts of the upload with this id. Allocated. */
static char *upload_of(const struct request *request, const char *id)
{
    const char *target = request->head.target;
    return text_format("%s %s:%d%.*s %s", request->credential.profile, request->url.host,
                       request->url.port, (int)strcspn(target, "?"), target, id);
}

bool permission_starts_upload(const struct request *request)
{
    return request->consent && request_is_for_s3(request, WORDS("CreateMultipartUpload"));
}

void permission_allow_parts(const struct request *request, const char *upload_id)
{
    struct permit_state *state = &request->permit->state;
    AUTO_FREE char *upload = upload_of(request, upload_id);
    pthread_mutex_lock(&state->lock);
    json_object_set_new_nocheck(state->uploads, upload, json_deep_copy(request->consent));
    pthread_mutex_unlock(&state->lock);
}

/* The upload of which this request is a part, allocated; or NULL. */
static char *upload_of_part(const struct request *request)
{
    bool is_part =
        !request->is_presigning && request->decoded.is_whole &&
        request_is_for_s3(request, WORDS("UploadPart", "UploadPartCopy", "CompleteMultipartUpload",
                                         "AbortMultipartUpload"));
    return is_part ? upload_of(request, json_text_or_empty(request->decoded.parameters, "UploadId"))
                   : NULL;
}

void permission_allow_retry(const struct request *request)
{
    struct permit_state *state = &request->permit->state;
    json_int_t tries = json_integer_at(request->consent, "tries");
    if (!json_object_get(request->consent, "answer") || tries >= MAX_RETRIES)
        return;
    json_t *yes = json_deep_copy(request->consent);
    json_object_set_new(yes, "tries", json_integer(tries + 1));
    pthread_mutex_lock(&state->lock);
    json_object_set_new(state->retries, request->fingerprint, yes);
    pthread_mutex_unlock(&state->lock);
}

/* If the command gives up, closing the socket withdraws the question. */
static json_t *hear(struct request *request, int socket)
{
    json_t *answer = waiting_for_answer(request, socket)
                         ? control_hear(socket, MAX_ANSWER, request->permit->link)
                         : NULL;
    return answer ? answer : json_pack("{ss}", "answer", "withdrawn");
}

/* Sends the server the facts and a socket, on which approval/consent.c answers. Only if it is about
 * to show the request does it first ask for a view. Returns NULL for a yes, or else an allocated
 * reason. */
static char *ask(struct request *request, json_t *facts)
{
    struct permit *permit = request->permit;
    int ends[2];
    if (!os_socket_pair(ends))
        return text_errno("the user cannot be asked");
    AUTO_FD ours = ends[0];
    AUTO_FD theirs = ends[1];
    if (!permit_ask(permit, json_incref(facts), theirs))
        return text_copy("the command has ended.");
    json_t *answer = hear(request, ours);
    if (json_object_get(answer, "wants_view")) {
        bool may_read = json_is_true(json_object_get(answer, "may_read"));
        json_decref(answer);
        control_say(ours, question_view(request, may_read), permit->link);
        answer = hear(request, ours);
    }
    request->consent = answer;
    if (json_is_true(json_object_get(answer, "yes")))
        return NULL;
    const char *reason = json_text_at(answer, "reason");
    return reason ? text_copy(reason)
                  : request_refusal(request, "was given up before the user had answered.");
}

/* Only its last request makes an upload a change, and a no may have come since its first. */
static char *confirm_again(struct request *request)
{
    AUTO_JSON *earlier = request->consent;
    AUTO_JSON *facts = json_pack("{sb}", "has_yes", true);
    request->consent = NULL;
    char *refusal = ask(request, facts);
    if (json_object_get(request->consent, "wants_facts")) {
        AUTO_JSON *whole = question_facts(request, false, NULL);
        json_decref(request->consent);
        request->consent = NULL;
        free(refusal);
        return ask(request, whole);
    }
    if (!refusal) {
        json_decref(request->consent);
        request->consent = json_incref(earlier);
    }
    return refusal;
}

static char *confirm(struct request *request, bool needs_yes)
{
    struct permit_state *state = &request->permit->state;
    if (needs_yes || request->permit->follows_plan || request->permit->user_rules.is_exec ||
        text_equal(request->operation.service, "s3"))
        request_decode(request);
    request->fingerprint = fingerprint_of(request);
    AUTO_FREE char *upload = upload_of_part(request);
    /* The start of an upload does not say what its parts will copy. */
    const char *source = json_text_at(request->decoded.parameters, "CopySource");
    pthread_mutex_lock(&state->lock);
    const json_t *of_upload = json_object_get(state->uploads, upload);
    request->consent = json_deep_copy(
        of_upload && !source ? of_upload : json_object_get(state->retries, request->fingerprint));
    json_object_del(state->retries, request->fingerprint);
    pthread_mutex_unlock(&state->lock);
    AUTO_FREE char *copy = of_upload && source ? text_format("%s %s", upload, source) : NULL;
    AUTO_FREE char *part_of = copy ? signing_hash(copy, strlen(copy)) : NULL;
    if (request->consent)
        return request_is_for_s3(request, WORDS("CompleteMultipartUpload")) ? confirm_again(request)
                                                                            : NULL;
    AUTO_JSON *facts = question_facts(request, needs_yes, part_of);
    return ask(request, facts);
}

static char *refuse_as_no_read(const struct request *request, const char *held_to_reads)
{
    const char *kind = request->is_presigning ? "would be presigned, which gives access"
                       : request->operation.access == ACCESS_SECRET ? "returns a secret"
                                                                    : "is no read";
    AUTO_FREE char *why = held_to_reads
                              ? text_format("%s, and AWS_MCP_READ_ONLY holds %s to reads. Only the "
                                            "user can change that.",
                                            kind, held_to_reads)
                              : text_format("%s, and aws_cli_read sends only reads. Use "
                                            "aws_cli_pipeline or aws_cli_script for it.",
                                            kind);
    return request_refusal(request, why);
}

/* The name is believed only of a request that reads as that operation. */
static bool is_allowed(struct request *request)
{
    const struct operation *operation = &request->operation;
    if (!operation->name ||
        !rules_list_has(&request->permit->user_rules.allow, operation->service, operation->name))
        return false;
    request_decode(request);
    return request->decoded.parameters && !request_has_unsure_bucket(request);
}

char *permission_check(struct request *request)
{
    const struct permit *permit = request->permit;
    enum access access = request->operation.access;
    /* Keys from an unsigned request, as for a web identity, belong to no profile of their own. */
    if (!request->credential.profile)
        request->credential.profile = json_text_or_empty(permit->rules, "profile");
    if (access == ACCESS_READ && !permit->rehearses)
        return NULL;
    AUTO_FREE char *whom = NULL;
    enum rule rule = accounts_rule_of(request, &whom);
    if (access != ACCESS_READ && rule == RULE_READ_ONLY)
        return refuse_as_no_read(request, whom);
    if (request->is_undo && rule == RULE_CONFIRM && !is_allowed(request))
        request->permit->state.needs_yes = true;
    /* The plan hears of reads too, since they may depend on a reply that was made up. */
    if (permit->rehearses && !request->is_presigning) {
        char *refusal = confirm(request, true);
        return refusal || access == ACCESS_READ || rehearsal_has_taken(request)
                   ? refusal
                   : refuse_as_no_read(request, NULL);
    }
    if (permit->only_reads)
        return refuse_as_no_read(request, NULL);
    if (rule == RULE_CONFIRM && !is_allowed(request))
        return confirm(request, true);
    /* A no to any question ends the call's changes, also those for which no rule asks. But an agent
     * needs its model to tell of that no. */
    bool may_be_asked =
        permit->user_rules.confirm.count || permit->user_rules.is_exec || permit->follows_plan;
    return access == ACCESS_WRITE && may_be_asked && !request_is_agents_inference(request)
               ? confirm(request, false)
               : NULL;
}
