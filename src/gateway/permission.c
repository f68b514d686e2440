#include "gateway/permission.h"

#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway/signing.h"
#include "gateway/target.h"

/* A command can make its own request fail, so the tries that one yes covers are counted. */
enum { MAX_RETRIES = 9, MAX_ANSWER = 4 * KIB };

/* The same for each try at one request, and for no other. Allocated. */
static char *fingerprint_of(const struct request *request)
{
    AUTO_BUF text = {0};
    AUTO_FREE char *body = signing_hash(request->body.bytes, request->body.len);
    buf_printf(&text, "%s %s %s:%d%s %s", request->credential.stand_in, request->head.method,
               request->url.host, request->url.port, request->head.target, body);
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

/* The same for all the parts of one upload. Allocated. */
static char *upload_of(const struct request *request)
{
    const char *target = request->head.target;
    return text_format("%s %s:%d%.*s", request->credential.profile, request->url.host,
                       request->url.port, (int)strcspn(target, "?"), target);
}

static const json_t *yes_for_upload(const struct request *request)
{
    AUTO_FREE char *upload = upload_of(request);
    bool is_part = !request->signature.is_in_query &&
                   is_s3(request, WORDS("UploadPart", "UploadPartCopy", "CompleteMultipartUpload",
                                        "AbortMultipartUpload"));
    return is_part ? json_object_get(request->permit->consent.uploads, upload) : NULL;
}

/* Uses up the retry that permission_allow_retry() has left for this request, if there is one. */
static json_t *take_retry(const struct request *request)
{
    json_t *retries = request->permit->consent.retries;
    json_t *yes = json_deep_copy(json_object_get(retries, request->fingerprint));
    json_object_del(retries, request->fingerprint);
    return yes;
}

void permission_allow_retry(const struct request *request)
{
    struct permit_consent *consent = &request->permit->consent;
    json_int_t tries = json_integer_value(json_object_get(request->consent, "tries"));
    if (!json_object_get(request->consent, "answer") || tries >= MAX_RETRIES)
        return;
    json_t *yes = json_deep_copy(request->consent);
    json_object_set_new(yes, "tries", json_integer(tries + 1));
    pthread_mutex_lock(&consent->lock);
    json_object_set_new(consent->retries, request->fingerprint, yes);
    pthread_mutex_unlock(&consent->lock);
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
                            "is_presigned", request->signature.is_in_query, "needs_yes", needs_yes,
                            "target", needs_yes ? target_of(request) : NULL));
    request->consent =
        permit_ask(permit, question, theirs) ? control_hear(ours, MAX_ANSWER, permit->link) : NULL;
    if (json_is_true(json_object_get(request->consent, "yes")))
        return NULL;
    return text_copy(request->consent ? json_text_or_empty(request->consent, "reason")
                                      : "the command has ended.");
}

/* The answer to an earlier question that holds for this request too, as a new reference; or NULL.
 */
static json_t *earlier_yes(struct request *request)
{
    struct permit_consent *consent = &request->permit->consent;
    pthread_mutex_lock(&consent->lock);
    json_t *yes = json_deep_copy(yes_for_upload(request));
    yes = yes ? yes : take_retry(request);
    pthread_mutex_unlock(&consent->lock);
    return yes;
}

static char *confirm(struct request *request, bool needs_yes)
{
    struct permit_consent *consent = &request->permit->consent;
    request->fingerprint = fingerprint_of(request);
    request->consent = earlier_yes(request);
    char *refusal = request->consent ? NULL : ask(request, needs_yes);
    if (!refusal && !request->signature.is_in_query &&
        is_s3(request, WORDS("CreateMultipartUpload"))) {
        AUTO_FREE char *upload = upload_of(request);
        pthread_mutex_lock(&consent->lock);
        json_object_set_new_nocheck(consent->uploads, upload, json_deep_copy(request->consent));
        pthread_mutex_unlock(&consent->lock);
    }
    return refusal;
}

/* Python in a script says for itself whose keys it will use, and the audit log repeats that. So it
 * must not sign with any others. */
static bool is_as_logged(const struct request *request)
{
    const char *profile = json_text_at(request->permit->rules, "only_profile");
    const char *key_id = json_text_at(request->permit->rules, "only_key_id");
    return (!profile || text_equal(profile, request->credential.profile)) &&
           (!key_id || text_equal(key_id, request->credential.key_id));
}

char *permission_check(struct request *request)
{
    const struct permit *permit = request->permit;
    /* Keys from an unsigned request, as for a web identity, belong to no profile of their own. */
    if (!request->credential.profile)
        request->credential.profile = text_copy(json_text_or_empty(permit->rules, "profile"));
    if (!is_as_logged(request))
        return text_copy("the keys are not those that the audit log names for this run.");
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
    AUTO_FREE char *title = request_title(request);
    const char *kind = request->signature.is_in_query ? "would be presigned, which gives access"
                       : access == ACCESS_SECRET      ? "returns a secret"
                                                      : "is no read";
    if (rule == RULE_READ_ONLY)
        return text_format("%s %s, and AWS_MCP_READ_ONLY holds profile %s to reads. Only the user "
                           "can change that.",
                           title, kind, profile);
    if (permit->only_reads)
        return text_format("%s %s, and aws_cli_read sends only reads. Use aws_cli_pipeline or "
                           "aws_cli_script for it.",
                           title, kind);
    return confirm(request, true);
}
