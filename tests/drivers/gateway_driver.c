/* Lets tests in Python put many cases to the gateway's pure functions. Each line of stdin is a JSON
 * object with the text of a request or a reply, and each line of stdout the answer. The argument is
 * a table. */
#include <stdio.h>

#include "audit/iam_actions.h"
#include "base/text.h"
#include "gateway/naming.h"
#include "gateway/reply.h"
#include "gateway/signature.h"
#include "net/openssl.h"

static json_t *sign_again(const json_t *question, struct http_head *head)
{
    struct signature signature = {0};
    const char *payload = json_text_at(question, "payload");
    bool is_readable = http_head_get(head, "Authorization") ? signature_of_header(head, &signature)
                                                            : signature_of_query(head, &signature);
    bool is_by = is_readable &&
                 signature_is_by(&signature, head, payload, json_text_at(question, "stand_in"));
    AUTO_FREE char *key_id = text_copy(signature.key_id);
    struct credential real = {.key_id = key_id,
                              .secret = json_text_at(question, "secret"),
                              .token = json_text_at(question, "token")};
    if (is_readable)
        signature_renew(&signature, head, payload, &real,
                        (time_t)json_integer_value(json_object_get(question, "time")));
    signature_free(&signature);
    AUTO_BUF text = {0};
    http_head_write(head, &text);
    return json_pack("{sb so}", "is_by", is_by, "request", json_text(text.data));
}

static json_t *name(struct table *table, const json_t *question, const struct http_head *head,
                    const struct buf *body)
{
    AUTO_URL url = {0};
    if (!url_parse(json_text_or_empty(question, "origin"), &url))
        return json_null();
    struct operation operation = naming_of(&(struct naming_input){
        .hosts = &(struct host_rules){.table = table},
        .services = table_services(table, json_text_or_empty(question, "signing_name")),
        .url = &url,
        .head = head,
        .body = buf_text(body),
        .body_len = body->len,
        .claimed_service = json_text_at(question, "service"),
        .claimed_name = json_text_at(question, "operation"),
    });
    return json_pack("{so so ss sb}", "service", json_text(operation.service), "operation",
                     json_text(operation.name), "access", access_names[operation.access],
                     "is_host_allowed", operation.is_host_allowed);
}

static json_t *actions_for(const json_t *question)
{
    AUTO_STRV actions = {0};
    iam_actions_of(json_text_or_empty(question, "service"),
                   json_text_or_empty(question, "operation"), &actions);
    return json_texts(&actions);
}

static json_t *hide(const json_t *question)
{
    AUTO_BUF body = {0};
    struct reply_hiding hiding = {json_object_get(question, "hidden")};
    buf_add_text(&body, json_text_at(question, "reply"));
    bool is_hidden = reply_hide_members(&body, &hiding);
    strv_free(&hiding.found);
    return json_text(is_hidden ? body.data : NULL);
}

static json_t *error_code(const char *response)
{
    AUTO_BUF input = {0};
    AUTO_HTTP_HEAD head = {0};
    buf_add_text(&input, response);
    AUTO_FREE char *code = http_head_take_response(&input, &head) == HTTP_COMPLETE
                               ? reply_error_code(&head, &input)
                               : NULL;
    return json_text(code);
}

static json_t *answer(struct table *table, const json_t *question)
{
    if (json_text_at(question, "reply"))
        return hide(question);
    if (json_text_at(question, "error"))
        return error_code(json_text_at(question, "error"));
    if (!json_text_at(question, "request"))
        return actions_for(question);
    AUTO_BUF input = {0};
    AUTO_HTTP_HEAD head = {0};
    buf_add_text(&input, json_text_or_empty(question, "request"));
    if (http_head_take_request(&input, &head) != HTTP_COMPLETE)
        return json_null();
    return json_text_at(question, "secret") ? sign_again(question, &head)
                                            : name(table, question, &head, &input);
}

int main(int argc, char **argv)
{
    AUTO_FREE char *problem = openssl_load();
    static struct table *table; /* as in the gateway, it lasts as long as the process */
    table = argc == 2 && !problem ? table_open(argv[1]) : NULL;
    if (!table)
        return EXIT_FAILURE;
    for (json_t *question; (question = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));
         json_decref(question)) {
        AUTO_JSON *reply = answer(table, question);
        json_dumpf(reply, stdout, JSON_ENCODE_ANY);
        putchar('\n');
    }
    return EXIT_SUCCESS;
}
