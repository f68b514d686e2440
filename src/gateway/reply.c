#include "gateway/reply.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "net/url.h"

/* A shorter text is no real secret, and would be found in ordinary words. */
enum { MIN_SECRET = 8 };
enum { MAX_URLS = 1000 };

/* What follows the next start tag with exactly this name, or NULL. */
static const char *after_tag(const char *xml, const char *name)
{
    AUTO_FREE char *start = text_format("<%s", name);
    while ((xml = text_after(xml, start)) && !strchr("> \t\r\n", *xml))
        continue;
    return xml ? text_after(xml, ">") : NULL;
}

/* The text of the first element with this name, or NULL. */
static char *element(const char *xml, const char *name)
{
    const char *start = after_tag(xml, name);
    return start ? text_slice(start, strcspn(start, "<")) : NULL;
}

char *reply_upload_id(const struct buf *body)
{
    return element(buf_text(body), "UploadId");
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

bool reply_may_pass(const char *code)
{
    return text_matches_list(code,
                             "*Throttl* TooManyRequests* SlowDown RequestLimitExceeded 50[023] "
                             "ServiceUnavailable* InternalError InternalFailure TooManyUpdates "
                             "PriorRequestNotComplete OperationAborted ConcurrentModification* "
                             "ResourceConflictException ProvisionedThroughputExceeded*");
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

struct strv reply_signed_urls(const struct buf *body)
{
    static const char scheme[] = "http", part[] = "Signature";
    static const char *const escapes[][2] = {
        {"\\/", "/"}, {"\\u0026", "&"}, {"\\u003d", "="}, {"&amp;", "&"}};
    struct strv urls = {0};
    if (!memmem(buf_text(body), body->len, part, strlen(part)))
        return urls;
    AUTO_BUF plain = {0};
    buf_add(&plain, body->data, body->len);
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        replace(&plain, escapes[i][0], escapes[i][1]);
    const char *end = buf_text(&plain) + plain.len;
    for (const char *at = buf_text(&plain);
         urls.count < MAX_URLS && (at = memmem(at, (size_t)(end - at), scheme, strlen(scheme)));) {
        AUTO_FREE char *url = text_slice(at, strcspn(at, "\"<\\ \t\r\n"));
        if (strstr(url, part))
            strv_add(&urls, url);
        at += strlen(url);
    }
    return urls;
}

static char *shown_for(const struct reply_hiding *hiding, const char *value)
{
    char *stand_in = hiding->stand_in_for ? hiding->stand_in_for(hiding->arg, value) : NULL;
    return stand_in ? stand_in : text_copy(HIDDEN_MARK);
}

/* Returns whether it replaced anything. Map keys stay, since they are the variables' names. A
 * string that is a JSON object itself, such as a resource's properties, is searched too. */
static bool hide_in_json(json_t *value, const char *path, bool is_hidden,
                         const struct strv *members, struct reply_hiding *hiding)
{
    const char *text = json_string_value(value);
    if (text && is_hidden) {
        AUTO_FREE char *shown = shown_for(hiding, text);
        return json_string_length(value) && json_string_set(value, shown) == 0;
    }
    if (text) {
        AUTO_JSON *document =
            text[strspn(text, " \t\r\n")] == '{' ? json_loads(text, 0, NULL) : NULL;
        AUTO_BUF rewritten = {0};
        if (document && hide_in_json(document, path, false, members, hiding))
            json_write(&rewritten, document);
        return rewritten.len && json_string_set(value, rewritten.data) == 0;
    }
    bool has_replaced = false;
    size_t index;
    const char *key;
    json_t *inner;
    json_array_foreach (value, index, inner)
        has_replaced |= hide_in_json(inner, path, is_hidden, members, hiding);
    json_object_foreach (value, key, inner) {
        AUTO_FREE char *longer = text_format("%s.%s", path, key);
        const char *match = NULL;
        STRV_FOREACH (member, members)
            if (text_ends(longer, member) && longer[strlen(longer) - strlen(member) - 1] == '.')
                match = member;
        bool is_changed = hide_in_json(inner, longer, is_hidden || match, members, hiding);
        if (is_changed && match)
            strv_add_unique(&hiding->found, match);
        has_replaced |= is_changed;
    }
    return has_replaced;
}

static void hide_in_xml(struct buf *body, const char *name, struct reply_hiding *hiding)
{
    struct buf result = {0};
    const char *at = buf_text(body);
    for (const char *text; (text = after_tag(at, name)); at = text + strcspn(text, "<")) {
        buf_add(&result, at, (size_t)(text - at));
        if (*text != '<') {
            AUTO_BUF value = {0};
            buf_add(&value, text, strcspn(text, "<"));
            replace(&value, "&amp;", "&");
            AUTO_FREE char *shown = shown_for(hiding, buf_text(&value));
            buf_add_text(&result, shown);
            strv_add_unique(&hiding->found, name);
        }
    }
    buf_add_text(&result, at);
    buf_free(body);
    *body = result;
}

bool reply_hide_members(struct buf *body, struct reply_hiding *hiding)
{
    AUTO_STRV members = json_strings(hiding->paths, NULL);
    const char *text = buf_text(body);
    if (text[0] == '<' && strlen(text) == body->len && !strstr(text, "<!")) {
        STRV_FOREACH (member, &members)
            hide_in_xml(body, strrchr(member, '.') ? strrchr(member, '.') + 1 : member, hiding);
        return true;
    }
    AUTO_JSON *value = json_loadb(text, body->len, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
    if (value && hide_in_json(value, "", false, &members, hiding)) {
        buf_truncate(body, 0);
        json_write(body, value);
    }
    return value || !body->len;
}

static bool occurs_once(const char *xml, const char *name)
{
    const char *after = after_tag(xml, name);
    return after && !after_tag(after, name);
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
    AUTO_FREE char *account = account_in(xml);
    AUTO_FREE char *key_id = element(xml, "AccessKeyId");
    AUTO_FREE char *secret = element(xml, "SecretAccessKey");
    AUTO_FREE char *token = element(xml, "SessionToken");
    if (strlen(xml) != body->len || !is_key_text(key_id) || !is_key_text(secret) ||
        !is_key_text(token) || !occurs_once(xml, "SecretAccessKey") ||
        !occurs_once(xml, "SessionToken"))
        return false;
    AUTO_FREE char *stand_in =
        vault_add(vault, json_pack("{ss ss ss so so sb sO* ss* sO*}", "key_id", key_id, "secret",
                                   secret, "token", token, "profile", json_text(like->profile),
                                   "account", json_text(account ? account : like->account),
                                   "is_express", like->is_express, "origin", like->origin, "rule",
                                   like->rule, "roles", like->roles));
    AUTO_FREE char *for_token = text_format("%s-token", stand_in);
    replace(body, token, for_token);
    replace(body, secret, stand_in);
    return true;
}
