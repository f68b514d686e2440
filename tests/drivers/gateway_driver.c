/* Lets tests in Python put many cases to the gateway's pure functions. Each line of stdin is a JSON
 * object with the text of a request or a reply, and each line of stdout the answer. The argument is
 * a table. */
#include <stdio.h>
#include <string.h>

#include "audit/iam_actions.h"
#include "base/base64.h"
#include "base/text.h"
#include "gateway/effect/effect.h"
#include "gateway/effect/rows.h"
#include "gateway/naming.h"
#include "gateway/reply.h"
#include "gateway/signature.h"
#include "gateway/undo/kinds.h"
#include "gateway/undo/things.h"
#include "model/arn_table.h"
#include "model/arns.h"
#include "model/encode.h"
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

static struct model model_in(struct table *table, const json_t *question)
{
    return (struct model){table, json_text_or_empty(question, "service")};
}

static json_t *decoded(struct table *table, const json_t *question, const struct http_head *head,
                       const struct buf *body)
{
    struct decoded result = (head->method ? decode_request : decode_reply)(
        &(struct decode_input){model_in(table, question), json_text_at(question, "operation"), head,
                               head->target, buf_text(body), body->len});
    return json_pack("{so? sb ss?}", "parameters", result.parameters, "is_whole", result.is_whole,
                     "problem", result.problem);
}

/* The "body" of the "request" or "response" is in base64. */
static json_t *decode(struct table *table, const json_t *question)
{
    const char *request = json_text_at(question, "request"), *body = json_text_at(question, "body");
    AUTO_BUF input = {0};
    AUTO_HTTP_HEAD head = {0};
    buf_add_text(&input, request ? request : json_text_at(question, "response"));
    enum http_parse result =
        (request ? http_head_take_request : http_head_take_response)(&input, &head);
    return result == HTTP_COMPLETE && base64_decode(&input, body, strlen(body))
               ? decoded(table, question, &head, &input)
               : json_null();
}

/* What the decoder makes of the encoder's request. */
static json_t *encode(struct table *table, const json_t *question)
{
    AUTO_BUF body = {0};
    AUTO_HTTP_HEAD head = {0};
    return encode_request(model_in(table, question), json_text_at(question, "operation"),
                          json_object_get(question, "parameters"), &head, &body)
               ? decoded(table, question, &head, &body)
               : json_null();
}

static json_t *kind(struct table *table, const json_t *question)
{
    return json_string(
        effect_kind(&(struct effect){model_in(table, question), json_text_at(question, "operation"),
                                     json_object_get(question, "parameters")}));
}

static struct effect_reply give_reply(void *reply, const char *operation, json_t *parameters)
{
    return (struct effect_reply){json_deep_copy(reply)};
}

/* Each read gets the request's own parameters for a reply. */
static json_t *view(struct table *table, const json_t *question)
{
    json_t *parameters = json_object_get(question, "parameters");
    struct effect effect = {model_in(table, question), json_text_at(question, "operation"),
                            parameters, give_reply, parameters};
    return effect_view(&effect, effect_kind(&effect));
}

static json_t *arns(struct table *table, const json_t *question)
{
    json_t *report = json_pack("{so}", "request", json_deep_copy(question));
    arns_add(report, json_object_get(question, "parameters"));
    json_object_del(report, "request");
    return report;
}

static json_t *denied(struct table *table, const json_t *question)
{
    json_t *items = arns_denied(json_text_at(question, "body"));
    return items ? items : json_null();
}

static json_t *templates(struct table *table, const json_t *question)
{
    AUTO_STRV found = arn_table_templates(json_text_or_empty(question, "service"),
                                          json_text_or_empty(question, "operation"));
    return json_texts(&found);
}

static json_t *rows(struct table *table, const json_t *question)
{
    json_t *all = json_array();
    for (const struct row *row = rows_all(); row->service; row++) {
        json_t *reads = json_array(), *tests = json_array();
        for (const struct row_read *read = row->reads; read < row->reads + ROW_MAX_READS; read++)
            json_array_append_new(reads,
                                  json_pack("[s?s?s?]", read->operation, read->inputs, read->part));
        for (size_t i = 0; i < ROW_MAX_OUTCOMES; i++)
            json_array_append_new(tests, json_pack("s*", row->outcomes[i].when));
        json_array_append_new(all, json_pack("{ss ss ss? so ss? ss? so}", "services", row->service,
                                             "operations", row->operations, "sentence",
                                             row->sentence, "reads", reads, "shows", row->shows,
                                             "replaces", row->replaces, "tests", tests));
    }
    return all;
}

static json_t *reads_of(const struct thing_read *reads, size_t count)
{
    json_t *all = json_array();
    for (const struct thing_read *read = reads; read < reads + count && read->operation; read++)
        json_array_append_new(all,
                              json_pack("[s s? s?]", read->operation, read->inputs, read->part));
    return all;
}

static json_t *things(struct table *table, const json_t *question)
{
    json_t *all = json_array();
    for (const struct thing_kind *kind = kinds_all(); kind->service; kind++) {
        json_t *changes = json_array(), *reads = reads_of(kind->reads, THING_MAX_READS);
        for (size_t i = 0; i < THING_MAX_CHANGES; i++)
            json_array_append_new(changes,
                                  json_pack("{ss sb}", "operations", kind->changes[i].operations,
                                            "only_in_undo", kind->changes[i].only_in_undo));
        json_array_append_new(
            all, json_pack("{ss ss ss so so so s[s?s?s?] ss? ss?}", "service", kind->service,
                           "name", kind->name, "title", kind->title, "changes", changes, "reads",
                           reads, "holdings", reads_of(kind->holdings, THING_MAX_HOLDINGS),
                           "requests", kind->put, kind->create, kind->remove, "caveat",
                           kind->caveat, "removal_caveat", kind->removal_caveat));
    }
    return all;
}

static json_t *answer(struct table *table, const json_t *question)
{
    static const struct {
        const char *name;
        json_t *(*answer)(struct table *table, const json_t *question);
    } asks[] = {{"decode", decode}, {"encode", encode}, {"kind", kind},
                {"view", view},     {"arns", arns},     {"rows", rows},
                {"denied", denied}, {"things", things}, {"templates", templates}};
    for (size_t i = 0; i < COUNT_OF(asks); i++)
        if (text_equal(json_text_at(question, "ask"), asks[i].name))
            return asks[i].answer(table, question);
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

static void lacks_part(const char *name)
{
    fprintf(stderr, "the table lacks its part %s\n", name);
    abort();
}

int main(int argc, char **argv)
{
    AUTO_FREE char *problem = openssl_load();
    static struct table *table; /* as in the gateway, it lasts as long as the process */
    table = argc == 2 && !problem
                ? table_open((struct table_source){argv[1], lacks_part, lacks_part})
                : NULL;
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
