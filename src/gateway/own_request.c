#include "gateway/own_request.h"

#include <string.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/os.h"
#include "base/text.h"
#include "gateway/accounts.h"
#include "gateway/keys.h"
#include "gateway/relay.h"
#include "gateway/reply.h"
#include "gateway/report.h"
#include "gateway/route.h"
#include "gateway/signing.h"
#include "model/encode.h"

#define NO_ANSWER "no answer"
enum { READ_MS = 3000, CHANGE_MS = 300000, READ_TRIES = 3, READ_PAUSE_MS = 50 };

/* S3 takes most of its settings only with a checksum. */
static void add_checksum(struct http_head *head, const char *hash)
{
    AUTO_BUF bytes = {0};
    AUTO_BUF text = {0};
    for (; hash[0] && hash[1]; hash += 2)
        buf_add_char(&bytes, (char)strtol((char[]){hash[0], hash[1], '\0'}, NULL, 16));
    base64_encode(&text, bytes.data, bytes.len);
    http_head_set(head, "X-Amz-Checksum-SHA256", text.data);
    http_head_set(head, "X-Amz-SDK-Checksum-Algorithm", "SHA256");
}

static void prepare_signature(struct request *request, const struct sender *sender)
{
    struct http_head *head = &request->head;
    const char *name = json_text_or_empty(sender->place, "signing_name");
    const char *region = json_text_or_empty(sender->place, "region");
    bool is_asymmetric = json_is_true(json_object_get(sender->place, "is_asymmetric"));
    AUTO_FREE char *host = url_authority(&request->url);
    AUTO_FREE char *length = text_format("%zu", request->body.len);
    request->payload = signing_hash(request->body.bytes, request->body.len);
    http_head_set(head, "Host", host);
    http_head_set(head, "X-Amz-Region-Set", is_asymmetric ? region : NULL);
    http_head_set(head, "X-Amz-Content-SHA256",
                  signature_is_for_s3(name) ? request->payload : NULL);
    if (signature_is_for_s3(name) && request->body.len)
        add_checksum(head, request->payload);
    request->signature = (struct signature){
        .is_asymmetric = is_asymmetric,
        .key_id = text_copy(sender->credential->key_id),
        .region = text_copy(region),
        .service = text_copy(name),
        .time = text_copy("YYYYMMDDThhmmssZ"), /* room for keys_sign() */
    };
    STRV_FOREACH (header, &head->names)
        strv_adopt(&request->signature.signed_headers, text_lowered(header));
    http_head_set(head, "User-Agent", "aws-mcp/" AWS_MCP_VERSION " app/aws-mcp");
    bool has_length = request->body.len || text_matches_one_of(head->method, WORDS("P*"));
    http_head_set(head, "Content-Length", has_length ? length : NULL);
}

bool own_request_write(struct request *request, const struct sender *sender, const char *operation,
                       json_t *parameters)
{
    struct http_head *head = &request->head;
    request->program = sender->program;
    request->ca_file = sender->ca_file;
    request->credential = *sender->credential;
    json_incref(request->credential.record);
    if (!sender->credential->key_id ||
        !url_parse(json_text_or_empty(sender->place, "origin"), &request->url) ||
        !encode_request(sender_model(sender), operation, parameters, head, &request->body.recent) ||
        !spool_finish(&request->body))
        return false;
    AUTO_FREE char *target = head->target;
    const char *rest = json_is_true(json_object_get(sender->place, "has_bucket"))
                           ? target + 1 + strcspn(target + 1, "/?")
                           : target;
    head->target = text_format("%s%s%s", request->url.rest, *rest == '/' ? "" : "/", rest);
    if (!http_is_target(head->target))
        return false;
    prepare_signature(request, sender);
    AUTO_JSON *names =
        json_pack("{ss* ss}", "service", sender_model(sender).service, "operation", operation);
    request->message = names;
    request_name(request);
    request->message = NULL;
    return true;
}

static struct effect_reply failure(const char *error)
{
    return (struct effect_reply){.error = text_copy(error)};
}

static struct effect_reply reply_in(struct request *request, const struct http_head *response,
                                    const struct buf *body)
{
    if (response->status >= RELAY_FIRST_FAILING_STATUS) {
        AUTO_FREE char *code = reply_error_code(response, body);
        report_failure(request, response, body);
        return failure(text_is_plain_name(code) ? code : "an error");
    }
    AUTO_FREE char *code = report_reply(request, response, body);
    if (code)
        return failure(code);
    json_t *parameters = request_decode_reply(request, response, body);
    if (parameters || request->operation.access == ACCESS_WRITE)
        return (struct effect_reply){parameters ? parameters : json_object()};
    return failure("a reply that cannot be decoded");
}

static struct effect_reply send_and_receive(struct request *request, const struct route *route,
                                            struct relay *relay, size_t max_reply)
{
    AUTO_BUF bytes = {0};
    route_write_head(route, &request->url, &request->head, &bytes);
    buf_add(&bytes, request->body.bytes, request->body.len);
    bool is_answered =
        relay_send(relay, bytes.data, bytes.len) && relay_await(relay, request->head.method);
    buf_truncate(&bytes, 0);
    if (is_answered && relay->body.left > max_reply)
        return failure(OWN_REQUEST_TOO_LARGE);
    if (is_answered && relay_collect(relay, max_reply, &bytes))
        return reply_in(request, &relay->response, &bytes);
    report_error(request, REPORT_NO_ANSWER);
    return failure(relay->fault == UPSTREAM_READ_TIMEOUT ? NO_ANSWER " in time" : NO_ANSWER);
}

struct effect_reply own_request_send(struct request *request, size_t max_reply)
{
    struct permit *permit = request->permit;
    bool is_change = request->operation.access == ACCESS_WRITE;
    int ends[2];
    if (!os_socket_pair(ends))
        return failure(NO_ANSWER);
    /* The relay watches a client for signs that it has given up. This one never does. */
    AUTO_FD ours = ends[0];
    AUTO_FD theirs = ends[1];
    struct downstream client = {ours, permit->link};
    struct relay relay = {&client, is_change ? CHANGE_MS : READ_MS,
                          is_change ? CHANGE_MS : READ_MS};
    struct route route = {0};
    struct upstream_failure fault = {0};
    char *problem = route_choose(
        &route, permit, &request->url,
        request->ca_file ? request->ca_file : route_ca_file(permit, request->credential.profile));
    relay.upstream = problem ? NULL
                             : pool_take(permit->parts->pool, &route.upstream, !is_change,
                                         (struct wait_limit){READ_MS, permit->link}, &fault);
    free(fault.detail);
    if (!problem)
        problem = relay.upstream ? report_sending(request) : text_copy("no connection");
    struct effect_reply reply = problem ? (struct effect_reply){.error = problem}
                                        : send_and_receive(request, &route, &relay, max_reply);
    route_release(&route, permit->parts->pool, &relay);
    route_free(&route);
    relay_reset(&relay);
    downstream_free(&client);
    return reply;
}

/* Returns NULL, or a few words on why it may not be sent. */
static const char *check_read(struct request *read, const struct sender *sender)
{
    struct operation *operation = &read->operation;
    AUTO_FREE char *whom = NULL;
    bool may_be_secret =
        sender->may_read_secrets && accounts_rule_of(read, &whom) != RULE_READ_ONLY;
    read->is_own_read = true;
    /* masking.c hides what aws_cli_read would. */
    if (operation->access == ACCESS_SECRET && json_is_array(operation->hiding))
        operation->access = ACCESS_READ;
    if (!operation->is_host_allowed || operation->access == ACCESS_WRITE ||
        operation->issues_keys || (operation->access == ACCESS_SECRET && !may_be_secret))
        return NO_ANSWER ", since it is no plain read of this host";
    AUTO_FREE char *refusal = operation->is_denied ? NULL : keys_sign(read);
    return operation->is_denied || refusal ? NO_ANSWER ", since the server may not send it" : NULL;
}

struct effect_reply own_read(void *arg, const char *operation, json_t *parameters)
{
    struct sender *sender = arg;
    for (int tries = 1; clock_ms() <= sender->deadline_ms; tries++) {
        AUTO_REQUEST read = REQUEST_OF(sender->permit, NULL, -1);
        const char *obstacle = own_request_write(&read, sender, operation, parameters)
                                   ? check_read(&read, sender)
                                   : NO_ANSWER ", since the server cannot write that request";
        struct effect_reply reply =
            obstacle ? failure(obstacle) : own_request_send(&read, sender->max_reply);
        if (!reply.error)
            return reply;
        /* The held request waits, so a host that is silent gets no further read. */
        if (text_is_one_of(reply.error, WORDS(NO_ANSWER " in time", "no connection")))
            sender->deadline_ms = 0;
        bool may_pass = text_equal(reply.error, NO_ANSWER) || reply_may_pass(reply.error) ||
                        (reply_rejects_credentials(reply.error) && keys_renew(&read, false));
        if (!may_pass || tries == READ_TRIES ||
            fd_poll(sender->permit->link, POLLIN, (tries - 1) * READ_PAUSE_MS))
            return reply;
        free(reply.error);
    }
    return failure(NO_ANSWER " in time");
}
