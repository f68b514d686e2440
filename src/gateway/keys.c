#include "gateway/keys.h"

#include <string.h>

#include "base/text.h"
#include "gateway/control.h"
#include "gateway/signing.h"

#define BEARER "Bearer "
#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"
enum { MAX_NAME = 256 };

static json_t *files_version(const struct permit *permit)
{
    return json_object_get(permit->rules, "files_version");
}

static json_t *resolve(const struct permit *permit, const json_t *query, bool is_for_new_command)
{
    return profiles_resolve(permit->parts->profiles, query,
                            json_integer_value(files_version(permit)), is_for_new_command);
}

/* A resolver's answer as a record for the vault. A new reference. */
static json_t *record_of(json_t *resolved, json_t *query)
{
    json_t *record =
        json_pack("{sO sO}", "profile", json_object_get(query, "profile"), "origin", query);
    json_object_update_missing(record, resolved);
    return record;
}

/* As profiles.h describes it. A new reference. */
static json_t *query_for(const struct permit *permit, const char *profile, bool is_named,
                         const char *token_for, const char *region)
{
    /* Keys in the server's variables must get the rules of the current profile, and no other. */
    is_named |= !text_equal(profile, json_text_at(permit->rules, "profile"));
    bool is_region = text_is_plain_name(region) && table_is_region(permit->parts->table, region);
    return json_pack("{so sb ss? ss* sO*}", "profile", json_text(profile), "is_named", is_named,
                     "token_for", token_for, "region", is_region ? region : NULL, "files_version",
                     files_version(permit));
}

json_t *keys_hand_out(struct permit *permit, const json_t *message)
{
    const char *profile = json_text_or_empty(message, "profile");
    const char *token_for = json_text_at(message, "token_for");
    if (strlen(profile) > MAX_NAME ||
        (token_for && *token_for && !table_services(permit->parts->table, token_for)))
        return control_refusal(text_copy("there is no such profile or service."));
    AUTO_JSON *query =
        query_for(permit, profile, json_is_true(json_object_get(message, "is_named")), token_for,
                  json_text_at(message, "region"));
    AUTO_JSON *resolved = resolve(permit, query, true);
    if (json_text_at(resolved, "problem"))
        return control_refusal(text_copy(json_text_at(resolved, "problem")));
    AUTO_FREE char *stand_in = json_text_at(resolved, "secret")
                                   ? vault_add(permit->parts->vault, record_of(resolved, query))
                                   : NULL;
    json_t *answer = json_pack("{ss* sb}", "stand_in", stand_in, "has_token",
                               json_text_at(resolved, "token") != NULL);
    pthread_mutex_lock(&permit->state.lock);
    json_object_set_new(permit->state.stand_ins, stand_in, json_true());
    pthread_mutex_unlock(&permit->state.lock);
    /* Only these members of a resolver's answer are for a command to see. */
    for (const char *const *key =
             WORDS("key_id", "expires", "account", "method", "region", "error", "is_deferred");
         *key; key++)
        json_object_set_new(answer, *key, json_deep_copy(json_object_get(resolved, *key)));
    return answer;
}

char *keys_account_of(const struct request *request, const char *profile)
{
    AUTO_JSON *query = query_for(request->permit, profile, false, NULL, request_region(request));
    json_object_set_new(query, "wants_account", json_true());
    AUTO_JSON *resolved = resolve(request->permit, query, false);
    return text_copy(json_text_at(resolved, "account"));
}

/* The header is believed where the body streams, and where it says that the body is not signed. */
static char *payload_of(const struct request *request)
{
    const char *claimed = http_head_get(&request->head, "X-Amz-Content-SHA256");
    if (request->signature.is_in_query)
        claimed = signature_is_for_s3(request->signature.service) ? UNSIGNED_PAYLOAD : NULL;
    if (claimed && (!request->body.bytes || text_after(claimed, UNSIGNED_PAYLOAD)))
        return text_copy(claimed);
    return signing_hash(request->body.bytes, request->body.len);
}

/* Checking the stand-in's signature also shows that the gateway reads the request as its sender
 * does, so a signature that AWS would reject is never made. */
static bool is_by(void *arg, const char *stand_in)
{
    const struct request *request = arg;
    if (request->signature.key_id)
        return signature_is_by(&request->signature, &request->head, request->payload, stand_in);
    const char *header = http_head_get(&request->head, "Authorization");
    return request->operation.takes_bearer && text_starts(header, BEARER) &&
           text_equal(header + strlen(BEARER), stand_in);
}

char *keys_refuse_foreign(const struct request *request)
{
    return request_refusal(
        request,
        "has keys or a token that this server did not issue, or no longer knows. A sealed command "
        "works only with the user's profiles, and with stand-ins from STS or from "
        "`aws configure export-credentials`.");
}

/* The profile that a fixed stand-in is for, allocated; or NULL if it is no such stand-in. */
static char *profile_of(const struct permit *permit, const char *id)
{
    if (text_is_one_of(id, WORDS(STAND_IN_FOR_CURRENT, STAND_IN_PLACEHOLDER)))
        return text_copy(json_text_or_empty(permit->rules, "profile"));
    if (!text_starts(id, STAND_IN_FOR_PROFILE) ||
        strlen(id) > strlen(STAND_IN_FOR_PROFILE) + 2 * (size_t)MAX_NAME)
        return NULL;
    AUTO_BUF escaped = {0};
    for (const char *at = id + strlen(STAND_IN_FOR_PROFILE); at[0] && at[1]; at += 2)
        buf_printf(&escaped, "%%%.2s", at);
    return url_decode(buf_text(&escaped), escaped.len);
}

/* The CLI reports why its profile has no keys. For another program, the gateway does. */
static char *explain_lack(struct permit *permit, const char *profile, const json_t *resolved)
{
    if (json_text_at(resolved, "problem"))
        return text_copy(json_text_at(resolved, "problem"));
    const json_t *error = json_object_get(resolved, "error");
    const char *code =
        json_string_value(json_array_get(json_array_get(json_object_get(error, "findings"), 0), 0));
    permit_report(permit,
                  json_pack("{s{ss so}}", "finding", "code", code ? code : "NoCredentialsError",
                            "profile", json_text(profile)));
    const char *message = json_text_at(error, "message");
    if (!message)
        message =
            json_text_at(json_object_get(json_object_get(error, "response"), "Error"), "Message");
    return text_format("profile %s gave no credentials%s%s", profile, message ? ": " : ".",
                       message ? message : "");
}

/* The run keeps what it found first, so that a profile which is redefined meanwhile cannot make it
 * another identity. */
static char *take_profile(struct request *request, const char *id, const char *profile)
{
    struct permit *permit = request->permit;
    const char *token_for = request->signature.key_id              ? NULL
                            : text_equal(id, STAND_IN_PLACEHOLDER) ? request_signing_name(request)
                                                                   : "";
    AUTO_FREE char *stand_in = text_format("%s %s", id, token_for ? token_for : "*");
    pthread_mutex_lock(&permit->state.lock);
    json_t *record = json_incref(json_object_get(permit->state.stand_ins, stand_in));
    pthread_mutex_unlock(&permit->state.lock);
    if (!record) {
        AUTO_JSON *query = query_for(permit, profile, text_starts(id, STAND_IN_FOR_PROFILE),
                                     token_for, request_region(request));
        AUTO_JSON *resolved = resolve(permit, query, true);
        if (!json_text_at(resolved, "secret"))
            return explain_lack(permit, profile, resolved);
        record = record_of(resolved, query);
        json_object_set_new(record, "stand_in", json_text(stand_in));
        pthread_mutex_lock(&permit->state.lock);
        json_object_set(permit->state.stand_ins, stand_in, record);
        pthread_mutex_unlock(&permit->state.lock);
    }
    request->credential = credential_of(record);
    return NULL;
}

char *keys_of_profile(struct permit *permit, const json_t *place, struct credential *credential)
{
    const char *profile = json_text_or_empty(place, "profile");
    AUTO_FREE char *id = text_format(
        "%s%s", json_is_true(json_object_get(place, "is_named")) ? STAND_IN_FOR_PROFILE : "",
        profile);
    struct request request = REQUEST_OF(permit, place, -1);
    request.signature.key_id = id;
    char *problem = take_profile(&request, id, profile);
    *credential = request.credential;
    return problem;
}

char *keys_identify(struct request *request)
{
    const char *key_id = request->signature.key_id;
    const char *id =
        key_id ? key_id : text_after(http_head_get(&request->head, "Authorization"), BEARER);
    request->payload = key_id ? payload_of(request) : NULL;
    AUTO_FREE char *profile = id ? profile_of(request->permit, id) : NULL;
    const json_t *misled = request->program ? request->program->misled : NULL;
    if (profile && key_id && misled &&
        text_matches_one_of(key_id, WORDS(json_text_or_empty(misled, "stand_ins"))))
        return request_refusal(request, json_text_or_empty(misled, "reason"));
    if (profile && is_by(request, key_id ? STAND_IN_SECRET : id))
        return take_profile(request, id, profile);
    request->credential = vault_find(request->parts->vault, key_id, is_by, request);
    return request->credential.record ? NULL : keys_refuse_foreign(request);
}

/* Whether this run got the keys from their profile, and not from an earlier command's export. */
static bool follows_profile(const struct request *request)
{
    struct permit_state *state = &request->permit->state;
    pthread_mutex_lock(&state->lock);
    bool is_its_own = json_object_get(state->stand_ins, request->credential.stand_in);
    pthread_mutex_unlock(&state->lock);
    return is_its_own;
}

/* Whether these are a later set of keys for the same identity as `held`. */
static bool succeeds(const json_t *resolved, const struct credential *held)
{
    const char *account = json_text_at(resolved, "account");
    return text_equal(json_text_at(resolved, "definition"), held->definition) &&
           json_text_at(resolved, "secret") &&
           (!account || !held->account || text_equal(account, held->account));
}

/* Takes the profile's current keys, if they succeed the request's. False if the profile is gone. */
static bool follow_profile(struct request *request)
{
    struct credential *held = &request->credential;
    bool follows = follows_profile(request);
    if (!follows && (!held->origin || json_equal(json_object_get(held->origin, "files_version"),
                                                 files_version(request->permit))))
        return true;
    AUTO_JSON *resolved = resolve(request->permit, held->origin, false);
    if (follows && succeeds(resolved, held)) {
        json_t *record = record_of(resolved, held->origin);
        json_object_set_new(record, "stand_in", json_string(held->stand_in));
        json_decref(held->record);
        *held = credential_of(record);
    }
    return json_object_get(resolved, "secret") || json_object_get(resolved, "error") ||
           (json_object_get(resolved, "problem") &&
            !json_is_true(json_object_get(resolved, "is_gone")));
}

char *keys_sign(struct request *request)
{
    if (!follow_profile(request))
        return request_refusal(request, "has stand-ins for a profile that the user has removed.");
    /* A compressed reply could not be searched for secrets. */
    if (!request->is_presigning)
        http_head_set(&request->head, "Accept-Encoding", "identity");
    AUTO_FREE char *bearer = text_format(BEARER "%s", request->credential.secret);
    if (request->signature.key_id)
        signature_renew(&request->signature, &request->head, request->payload, &request->credential,
                        time(NULL));
    else
        http_head_set(&request->head, "Authorization", bearer);
    return NULL;
}

bool keys_renew(const struct request *request, bool is_a_guess)
{
    const struct credential *held = &request->credential;
    profiles_forget(request->parts->profiles, held->secret, is_a_guess);
    if (!follows_profile(request))
        return false;
    AUTO_JSON *resolved = resolve(request->permit, held->origin, false);
    return succeeds(resolved, held) &&
           !(text_equal(json_text_at(resolved, "secret"), held->secret) &&
             text_equal(json_text_at(resolved, "key_id"), held->key_id));
}
