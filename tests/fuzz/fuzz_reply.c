/* What a server answers the gateway. No secret in it is passed on. */
#include "fuzz.h"

#include "gateway/reply.h"
#include "net/http_body.h"

#define TOKEN "the/session/token"

static bool is_quoted_by(void *body, const char *stand_in)
{
    return strstr(((struct buf *)body)->data, stand_in) != NULL;
}

static void check_keys(struct buf *body)
{
    static struct vault *vault;
    vault = vault ? vault : vault_new();
    if (!reply_exchange_keys(body, vault, &(struct credential){0}))
        return;
    struct credential kept = vault_find(vault, "ASIAEXAMPLE", is_quoted_by, body);
    AUTO_FREE char *secret = kept.record ? text_format("<SecretAccessKey>%s<", kept.secret) : NULL;
    require(!secret || !strstr(body->data, secret));
    json_decref(kept.record);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    AUTO_BUF input = {0};
    AUTO_BUF content = {0};
    AUTO_HTTP_HEAD head = {0};
    buf_add(&input, data, size);
    if (http_head_take_response(&input, &head) != HTTP_COMPLETE)
        return 0;
    require(head.status >= 100 && head.status <= 999);
    struct http_body body = http_body_of_response(&head, "GET");
    require(http_body_take(&body, input.data, input.len, &content) <= input.len);
    free(reply_error_code(&head, &content));
    reply_hide(&content, TOKEN);
    require(!memmem(content.data, content.len, TOKEN, strlen(TOKEN)));
    check_keys(&content);
    free(reply_upload_id(&content));
    AUTO_JSON *members = json_pack("[ss]", "Code", "Environment.Variables");
    AUTO_STRV urls = reply_signed_urls(&content);
    STRV_FOREACH (url, &urls)
        require(text_starts(url, "http") && !strpbrk(url, "\"< \n"));
    struct reply_hiding hiding = {members};
    if (reply_hide_members(&content, &hiding) && hiding.found.count)
        require(strstr(content.data, HIDDEN_MARK));
    strv_free(&hiding.found);
    return 0;
}
