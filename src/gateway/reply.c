#include "gateway/reply.h"

#include <ctype.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "net/url.h"

/* A shorter text is no real secret, and would be found in ordinary words. */
enum { MIN_SECRET = 8 };

/* The text of the first element with this name, or NULL. */
static char *element(const char *xml, const char *name)
{
    AUTO_FREE char *tag = text_format("<%s>", name);
    const char *start = text_after(xml, tag);
    return start ? text_slice(start, strcspn(start, "<")) : NULL;
}

/* Such a name may have a namespace before it, and a URL after it. */
static char *bare_code(const char *type)
{
    const char *start = strchr(type, '#') ? strrchr(type, '#') + 1 : type;
    return text_slice(start, strcspn(start, ":;"));
}

char *reply_error_code(const struct http_head *response, const struct buf *body)
{
    AUTO_JSON *fields = json_loadb(buf_text(body), body->len, 0, NULL);
    const char *types[] = {http_head_get(response, "X-Amzn-Query-Error"),
                           http_head_get(response, "X-Amzn-ErrorType"),
                           json_text_at(fields, "__type"), json_text_at(fields, "code")};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i])
            return bare_code(types[i]);
    char *code = element(buf_text(body), "Code");
    return code ? code : text_format("%d", response->status);
}

bool reply_rejects_credentials(const char *code)
{
    return text_matches_one_of(code, WORDS("ExpiredToken*", "RequestExpired", "InvalidToken",
                                           "InvalidClientTokenId", "InvalidAccessKeyId",
                                           "UnrecognizedClientException", "AuthFailure"));
}

/* Returns how often it was there. */
static size_t replace(struct buf *text, const char *old, const char *new)
{
    struct buf result = {0};
    size_t count = 0, len = strlen(old);
    const char *at = buf_text(text), *end = at + text->len;
    for (const char *found; (found = memmem(at, (size_t)(end - at), old, len)); at = found + len) {
        buf_add(&result, at, (size_t)(found - at));
        buf_add_text(&result, new);
        count++;
    }
    buf_add(&result, at, (size_t)(end - at));
    buf_free(text);
    *text = result;
    return count;
}

void reply_hide(struct buf *text, const char *secret)
{
    if (!secret || strlen(secret) < MIN_SECRET)
        return;
    AUTO_BUF in_url = {0};
    AUTO_BUF in_json = {0};
    AUTO_BUF as_bytes = {0};
    url_encode(&in_url, secret, "");
    buf_add_text(&in_json, secret);
    replace(&in_json, "/", "\\/");
    for (const unsigned char *at = (const unsigned char *)secret; *at; at++) {
        buf_separate(&as_bytes, " ");
        buf_printf(&as_bytes, "%02x", *at);
    }
    for (const char *const *form = WORDS(secret, in_url.data, in_json.data, as_bytes.data); *form;
         form++)
        replace(text, *form, "***");
}

/* Another element's name may start with this one, as SessionTokenSize does. */
static bool occurs_once(const struct buf *body, const char *name)
{
    AUTO_FREE char *tag = text_format("<%s", name);
    size_t count = 0;
    for (const char *at = buf_text(body); (at = text_after(at, tag));)
        count += !isalnum((unsigned char)*at);
    return count == 1;
}

/* The fifth field of the ARN of the role or user that the keys are for, or NULL. */
static char *account_in(const char *xml)
{
    AUTO_FREE char *arn = element(xml, "Arn");
    const char *account = arn ? text_after(arn, "::") : NULL;
    return account ? text_slice(account, strcspn(account, ":")) : NULL;
}

static bool is_key_text(const char *text)
{
    return text && strlen(text) >= MIN_SECRET && text_is_word(text, "+/=-_.");
}

bool reply_exchange_keys(struct buf *body, struct vault *vault, const struct credential *like)
{
    const char *xml = buf_text(body);
    char *account = account_in(xml);
    struct credential issued = {
        .key_id = element(xml, "AccessKeyId"),
        .secret = element(xml, "SecretAccessKey"),
        .token = element(xml, "SessionToken"),
        .profile = text_copy(like->profile),
        .account = account ? account : text_copy(like->account),
        .is_express = like->is_express,
    };
    bool is_usual = strlen(xml) == body->len && is_key_text(issued.key_id) &&
                    is_key_text(issued.secret) && is_key_text(issued.token) &&
                    occurs_once(body, "SecretAccessKey") && occurs_once(body, "SessionToken");
    if (is_usual) {
        AUTO_FREE char *stand_in = vault_add(vault, &issued);
        AUTO_FREE char *for_token = text_format("%s-token", stand_in);
        replace(body, issued.token, for_token);
        replace(body, issued.secret, stand_in);
    }
    credential_free(&issued);
    return is_usual;
}
