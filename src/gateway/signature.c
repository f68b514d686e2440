#include "gateway/signature.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "gateway/canonical.h"
#include "gateway/signing.h"
#include "net/url.h"

#define SECURITY_TOKEN "X-Amz-Security-Token"
#define EXPRESS_TOKEN "X-Amz-S3session-Token"
enum { DAY_LENGTH = 8, TIME_LENGTH = 16, MAX_NAME = 128 };

/* What a signature consists of, as it stood in the headers or in the query. Any may be NULL. */
struct signature_fields {
    const char *algorithm, *credential, *signed_headers, *value, *time;
    const char *region_set; /* SigV4a has no region in its credential */
};

static bool is_name(const char *text, const char *others)
{
    return text && strlen(text) <= MAX_NAME && text_is_word(text, others);
}

static bool assemble(const struct signature_fields *fields, struct signature *signature)
{
    signature->is_asymmetric = text_equal(fields->algorithm, SIGNING_V4A);
    AUTO_STRV scope = strv_split(fields->credential, "/");
    if ((!signature->is_asymmetric && !text_equal(fields->algorithm, SIGNING_V4)) ||
        scope.count != (signature->is_asymmetric ? 4 : 5))
        return false;
    signature->key_id = text_copy(scope.items[0]);
    signature->region = text_copy(signature->is_asymmetric ? fields->region_set : scope.items[2]);
    signature->service = text_copy(scope.items[scope.count - 2]);
    signature->time = text_copy(fields->time);
    signature->value = text_copy(fields->value);
    strv_add_split(&signature->signed_headers, fields->signed_headers, ";");
    return is_name(signature->region, "-_*,") && is_name(signature->service, "-_.") &&
           is_name(signature->time, "") && strlen(signature->time) == TIME_LENGTH &&
           signature->value &&
           (strv_has(&signature->signed_headers, "host") ||
            strv_has(&signature->signed_headers, SIGNATURE_HOST_OF_HTTP2));
}

/* The value of the one NAME=value entry with this name, or NULL. */
static const char *only_value(const struct strv *entries, const char *name)
{
    const char *value = NULL;
    STRV_FOREACH (entry, entries) {
        if (text_starts(entry, name) && entry[strlen(name)] == '=') {
            if (value)
                return NULL;
            value = entry + strlen(name) + 1;
        }
    }
    return value;
}

bool signature_of_header(const struct http_head *request, struct signature *signature)
{
    if (http_head_count(request, "Authorization") != 1)
        return false;
    AUTO_STRV words = strv_split(http_head_get(request, "Authorization"), " ,");
    return assemble(
        &(struct signature_fields){
            .algorithm = strv_at(&words, 0),
            .credential = only_value(&words, "Credential"),
            .signed_headers = only_value(&words, "SignedHeaders"),
            .value = only_value(&words, "Signature"),
            .time = http_head_get(request, "X-Amz-Date"),
            .region_set = http_head_get(request, "X-Amz-Region-Set"),
        },
        signature);
}

bool signature_of_query(const struct http_head *request, struct signature *signature)
{
    AUTO_STRV pairs = strv_split(text_after(request->target, "?"), "&");
    AUTO_STRV decoded = {0};
    STRV_FOREACH (pair, &pairs)
        strv_adopt(&decoded, url_decode(pair, strlen(pair)));
    signature->is_in_query = true;
    return assemble(
        &(struct signature_fields){
            .algorithm = only_value(&decoded, "X-Amz-Algorithm"),
            .credential = only_value(&decoded, "X-Amz-Credential"),
            .signed_headers = only_value(&decoded, "X-Amz-SignedHeaders"),
            .value = only_value(&decoded, "X-Amz-Signature"),
            .time = only_value(&decoded, "X-Amz-Date"),
            .region_set = only_value(&decoded, "X-Amz-Region-Set"),
        },
        signature);
}

void signature_free(struct signature *signature)
{
    free(signature->key_id);
    free(signature->region);
    free(signature->service);
    free(signature->time);
    free(signature->value);
    strv_free(&signature->signed_headers);
    *signature = (struct signature){0};
}

bool signature_is_for_s3(const char *service)
{
    return text_is_one_of(service, WORDS("s3", "s3express", "s3-outposts", "s3-object-lambda"));
}

static const char *algorithm_of(const struct signature *signature)
{
    return signature->is_asymmetric ? SIGNING_V4A : SIGNING_V4;
}

static char *scope_of(const struct signature *signature)
{
    bool has_region = !signature->is_asymmetric;
    return text_format("%.*s/%s%s%s/aws4_request", DAY_LENGTH, signature->time,
                       has_region ? signature->region : "", has_region ? "/" : "",
                       signature->service);
}

static char *string_to_sign(const struct signature *signature, const struct http_head *request,
                            const char *payload, const char *scope)
{
    AUTO_FREE char *canonical = canonical_request(request, &signature->signed_headers, payload,
                                                  signature_is_for_s3(signature->service));
    AUTO_FREE char *hash = signing_hash(canonical, strlen(canonical));
    return text_format("%s\n%s\n%s\n%s", algorithm_of(signature), signature->time, scope, hash);
}

bool signature_is_by(const struct signature *signature, const struct http_head *request,
                     const char *payload, const char *secret)
{
    AUTO_FREE char *scope = scope_of(signature);
    AUTO_FREE char *text = string_to_sign(signature, request, payload, scope);
    return signing_verify(
        &(struct signing_input){signature->is_asymmetric, signature->key_id, secret, scope, text},
        signature->value);
}

/* Replaces a parameter of the query where it stands, or adds it. A NULL value removes it. */
static void set_parameter(struct http_head *request, const char *name, const char *value)
{
    AUTO_BUF entry = {0};
    if (value) {
        buf_printf(&entry, "%s=", name);
        url_encode(&entry, value, "");
    }
    AUTO_STRV pairs = strv_split(text_after(request->target, "?"), "&");
    AUTO_STRV kept = {0};
    STRV_FOREACH (pair, &pairs) {
        AUTO_FREE char *its_name = url_decode(pair, strcspn(pair, "="));
        if (strcasecmp(its_name, name) != 0)
            strv_add(&kept, pair);
        else if (entry.len)
            strv_adopt(&kept, buf_take(&entry));
    }
    if (entry.len)
        strv_adopt(&kept, buf_take(&entry));
    AUTO_FREE char *query = strv_join(&kept, "&");
    AUTO_FREE char *before = request->target;
    request->target = text_format("%.*s?%s", (int)strcspn(before, "?"), before, query);
}

/* Sets something that the signature covers, in the place where the signature is. */
static void set_field(struct signature *signature, struct http_head *request, const char *name,
                      const char *value)
{
    if (signature->is_in_query) {
        set_parameter(request, name, value);
        return;
    }
    AUTO_FREE char *lower = text_lowered(name);
    struct strv *names = &signature->signed_headers;
    for (size_t i = names->count; i-- > 0;)
        if (text_equal(names->items[i], lower))
            strv_remove(names, i);
    if (http_head_set(request, name, value) && value)
        strv_add(names, lower);
    canonical_sort(names);
}

void signature_renew(struct signature *signature, struct http_head *request, const char *payload,
                     const struct credential *credential, time_t now)
{
    free(signature->key_id);
    signature->key_id = text_copy(credential->key_id);
    struct tm utc;
    strftime(signature->time, TIME_LENGTH + 1, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
    AUTO_FREE char *scope = scope_of(signature);
    AUTO_FREE char *whole_scope = text_format("%s/%s", signature->key_id, scope);
    if (signature->is_in_query) {
        set_parameter(request, "X-Amz-Credential", whole_scope);
        /* In every spelling. Otherwise one would be signed, and then replaced by the signature. */
        set_parameter(request, "X-Amz-Signature", NULL);
    }
    if (!signature->is_in_query && strv_has(&signature->signed_headers, SIGNATURE_HOST_OF_HTTP2)) {
        AUTO_FREE char *host = text_copy(http_head_get(request, "Host"));
        set_field(signature, request, SIGNATURE_HOST_OF_HTTP2, NULL);
        set_field(signature, request, "Host", host);
    }
    set_field(signature, request, "X-Amz-Date", signature->time);
    set_field(signature, request, SECURITY_TOKEN,
              credential->is_express ? NULL : credential->token);
    set_field(signature, request, EXPRESS_TOKEN, credential->is_express ? credential->token : NULL);

    AUTO_FREE char *text = string_to_sign(signature, request, payload, scope);
    free(signature->value);
    signature->value = signing_sign(&(struct signing_input){
        signature->is_asymmetric, signature->key_id, credential->secret, scope, text});
    if (signature->is_in_query) {
        set_parameter(request, "X-Amz-Signature", signature->value);
        return;
    }
    AUTO_FREE char *names = strv_join(&signature->signed_headers, ";");
    AUTO_FREE char *header =
        text_format("%s Credential=%s, SignedHeaders=%s, Signature=%s", algorithm_of(signature),
                    whole_scope, names, signature->value);
    http_head_set(request, "Authorization", header);
}

char *signature_in_chain(const struct signature *signature, const char *secret, const char *kind,
                         const char *previous, const char *hashes)
{
    AUTO_FREE char *scope = scope_of(signature);
    AUTO_FREE char *text = text_format("%s-%s\n%s\n%s\n%s\n%s", algorithm_of(signature), kind,
                                       signature->time, scope, previous, hashes);
    return signing_sign(
        &(struct signing_input){signature->is_asymmetric, signature->key_id, secret, scope, text});
}
