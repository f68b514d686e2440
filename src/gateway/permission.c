#include "gateway/permission.h"

#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway/fields.h"
#include "gateway/signing.h"
#include "gateway/target.h"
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

static bool is_s3(const struct request *request, const char *const *names)
{
    return text_equal(request->operation.service, "s3") &&
           text_is_one_of(request->operation.name, names);
}

/* The same for all the parts of the upload with this id. Allocated. */
static char *upload_of(const struct request *request, const char *id)
{
    const char *target = request->head.target;
    return text_format("%s %s:%d%.*s %s", request->credential.profile, request->url.host,
                       request->url.port, (int)strcspn(target, "?"), target, id);
}

static void add_upload_id(void *ids, const char *name, const char *value)
{
    if (strcasestr(name, "uploadId"))
        buf_printf(ids, "%s=%s", name, value);
}

bool permission_starts_upload(const struct request *request)
{
    return request->consent && is_s3(request, WORDS("CreateMultipartUpload"));
}

void permission_allow_parts(const struct request *request, const char *upload_id)
{
    struct permit_state *state = &request->permit->state;
    AUTO_FREE char *id = text_format("uploadId=%s", upload_id);
    AUTO_FREE char *upload = upload_of(request, id);
    pthread_mutex_lock(&state->lock);
    json_object_set_new_nocheck(state->uploads, upload, json_deep_copy(request->consent));
    pthread_mutex_unlock(&state->lock);
}

static const json_t *yes_for_upload(const struct request *request)
{
    AUTO_BUF id = {0};
    fields_of_query(&request->head, (struct fields_reader){add_upload_id, &id});
    AUTO_FREE char *upload = upload_of(request, buf_text(&id));
    bool is_part = !request->is_presigning &&
                   is_s3(request, WORDS("UploadPart", "UploadPartCopy", "CompleteMultipartUpload",
                                        "AbortMultipartUpload"));
    return is_part ? json_object_get(request->permit->state.uploads, upload) : NULL;
}

void permission_allow_retry(const struct request *request)
{
    struct permit_state *state = &request->permit->state;
    json_int_t tries = json_integer_value(json_object_get(request->consent, "tries"));
    if (!json_object_get(request->consent, "answer") || tries >= MAX_RETRIES)
        return;
    json_t *yes = json_deep_copy(request->consent);
    json_object_set_new(yes, "tries", json_integer(tries + 1));
    pthread_mutex_lock(&state->lock);
    json_object_set_new(state->retries, request->fingerprint, yes);
    pthread_mutex_unlock(&state->lock);
}

/* Sends the server the facts and a socket, on which approval/consent.c answers. Returns NULL for a
 * yes, or else an allocated reason. */
static char *ask(struct request *request, bool needs_yes)
{
    struct permit *permit = request->permit;
    int ends[2];
    if (!os_socket_pair(ends))
        return text_errno("the user cannot be asked");
    AUTO_FD ours = ends[0];
    AUTO_FD theirs = ends[1];
    json_t *question = request_facts(request);
    /* To the person, an upload in parts is the same as any other. */
    if (is_s3(request, WORDS("CreateMultipartUpload")))
        json_object_set_new(question, "operation", json_string("PutObject"));
    json_object_update_new(
        question, json_pack("{so so sb sb so*}", "profile", json_text(request->credential.profile),
                            "host", json_sprintf("%s:%d", request->url.host, request->url.port),
                            "is_presigned", request->is_presigning, "needs_yes", needs_yes,
                            "target", needs_yes ? target_of(request) : NULL));
    /* If the command gives up, closing the socket withdraws the question. */
    bool is_wanted = permit_ask(permit, question, theirs) && waiting_for_answer(request, ours);
    request->consent = is_wanted ? control_hear(ours, MAX_ANSWER, permit->link)
                                 : json_pack("{ss}", "answer", "withdrawn");
    if (json_is_true(json_object_get(request->consent, "yes")))
        return NULL;
    const char *reason = json_text_at(request->consent, "reason");
    return reason ? text_copy(reason)
                  : request_refusal(request, "was given up before the user had answered.");
}

static char *confirm(struct request *request, bool needs_yes)
{
    struct permit_state *state = &request->permit->state;
    request->fingerprint = fingerprint_of(request);
    pthread_mutex_lock(&state->lock);
    const json_t *yes = yes_for_upload(request);
    request->consent =
        json_deep_copy(yes ? yes : json_object_get(state->retries, request->fingerprint));
    json_object_del(state->retries, request->fingerprint);
    pthread_mutex_unlock(&state->lock);
    return request->consent ? NULL : ask(request, needs_yes);
}

char *permission_check(struct request *request)
{
    const struct permit *permit = request->permit;
    /* Keys from an unsigned request, as for a web identity, belong to no profile of their own. */
    if (!request->credential.profile)
        request->credential.profile = json_text_or_empty(permit->rules, "profile");
    const char *profile = request->credential.profile;
    enum rule rule = rules_for(&permit->profile_rules, profile);
    enum access access = request->operation.access;
    if (access == ACCESS_READ)
        return NULL;
    /* A no to any question ends the call's changes, also in the profiles that ask none. */
    if (rule == RULE_FULL && !permit->only_reads)
        return access == ACCESS_WRITE && permit->profile_rules.confirm.count
                   ? confirm(request, false)
                   : NULL;
    if (rule == RULE_CONFIRM && !permit->only_reads)
        return confirm(request, true);
    const char *kind = request->is_presigning    ? "would be presigned, which gives access"
                       : access == ACCESS_SECRET ? "returns a secret"
                                                 : "is no read";
    AUTO_FREE char *why = rule == RULE_READ_ONLY
                              ? text_format("%s, and AWS_MCP_READ_ONLY holds profile %s to reads. "
                                            "Only the user can change that.",
                                            kind, profile)
                              : text_format("%s, and aws_cli_read sends only reads. Use "
                                            "aws_cli_pipeline or aws_cli_script for it.",
                                            kind);
    return request_refusal(request, why);
}
