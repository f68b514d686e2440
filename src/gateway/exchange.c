/* One request, from its message to its outcome, in a thread of its own:
 *
 *   choose_route, accept_request, hold_body, request_name, admission_of_request, and then carry
 *
 * A step that returns `json_t *` gives NULL to go on, or the outcome that ends the exchange. */
#include "gateway/exchange.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "gateway/admission.h"
#include "gateway/control.h"
#include "gateway/keys.h"
#include "gateway/permission.h"
#include "gateway/relay.h"
#include "gateway/reply.h"
#include "net/proxy.h"

enum { MAX_HELD_REPLY = 32 * MIB };

struct exchange {
    struct request request;
    struct http_body request_body; /* how much of it has been read */
    struct url proxy;
    struct upstream_route route;
    struct relay relay;
};

static json_t *outcome(const char *name)
{
    return json_pack("{ss}", "outcome", name);
}

static json_t *outcome_of_fault(enum upstream_fault fault, const char *detail)
{
    static const char *const names[] = {
        [UPSTREAM_UNREACHABLE] = "unreachable",   [UPSTREAM_CONNECT_TIMEOUT] = "connect_timeout",
        [UPSTREAM_READ_TIMEOUT] = "read_timeout", [UPSTREAM_CLOSED] = "closed",
        [UPSTREAM_TLS_FAILED] = "tls_failed",     [UPSTREAM_PROXY_FAILED] = "proxy_failed",
    };
    return json_pack("{ss so}", "outcome", names[fault], "detail", json_text(detail));
}

static int milliseconds(const json_t *message, const char *key)
{
    double ms = json_number_value(json_object_get(message, key)) * 1000;
    return ms >= 1 && ms < INT_MAX ? (int)ms : WAIT_FOR_EVER;
}

static json_t *choose_route(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    const struct permit *permit = request->permit;
    if (!url_parse(json_text_or_empty(request->message, "origin"), &request->url) ||
        request->url.user_info)
        return control_refusal(text_copy("the endpoint is no plain http or https URL."));
    const char *ca_file = json_text_or_empty(request->message, "ca_file");
    const char *proxy = proxy_for(&permit->proxies, &request->url);
    if (proxy && !proxy_parse(proxy, &exchange->proxy))
        return control_refusal(text_copy("the server's proxy is no http or https URL."));
    bool uses_tls = request->url.is_secure || exchange->proxy.is_secure;
    if (uses_tls && !strv_has(&permit->ca_files, ca_file))
        return control_refusal(
            text_copy("certificates are always verified, and a CA has to be in the server's "
                      "AWS_CA_BUNDLE or a profile's ca_bundle, with its full path."));
    exchange->route = (struct upstream_route){.origin = &request->url,
                                              .proxy = proxy ? &exchange->proxy : NULL,
                                              .ca_file = uses_tls ? ca_file : ""};
    return NULL;
}

static json_t *connect_upstream(struct exchange *exchange)
{
    struct relay *relay = &exchange->relay;
    const struct request *request = &exchange->request;
    struct upstream_failure failure = {0};
    relay->upstream = pool_take(request->permit->parts->pool, &exchange->route,
                                request->operation.access == ACCESS_READ,
                                (struct wait_limit){relay->send_ms, relay->cancel}, &failure);
    AUTO_FREE char *detail = failure.detail;
    return relay->upstream ? NULL : outcome_of_fault(failure.fault, detail);
}

static void release_upstream(struct exchange *exchange)
{
    struct relay *relay = &exchange->relay;
    if (relay_can_reuse_upstream(relay))
        pool_keep(exchange->request.permit->parts->pool, &exchange->route, relay->upstream);
    else
        upstream_close(relay->upstream);
    relay->upstream = NULL;
}

static json_t *accept_request(struct exchange *exchange)
{
    struct relay *relay = &exchange->relay;
    struct request *request = &exchange->request;
    enum http_parse result = HTTP_INCOMPLETE;
    control_say(request->conversation, outcome("accepted"), relay->cancel);
    while (result == HTTP_INCOMPLETE) {
        if (!control_read(relay->client, &relay->from_client, relay->cancel))
            return outcome_of_fault(UPSTREAM_CLOSED, NULL);
        result = http_head_take_request(&relay->from_client, &request->head);
    }
    if (result == HTTP_TOO_LARGE)
        return control_refusal(text_copy("the request's headers are over the limit of 64 KiB."));
    exchange->request_body = http_body_of_request(&request->head);
    if (result == HTTP_MALFORMED || exchange->request_body.state == HTTP_BODY_MALFORMED)
        return control_refusal(text_copy("the request is not well-formed HTTP/1.1."));
    return NULL;
}

/* Only the contents of an S3 object stream. Any other body is held: to hash it, to name the
 * operation by it, and to show it in a question. A PUT with a query sets a policy or the like,
 * unless it is a part of an upload. One with X-Amz-Account-Id is for S3 Control, which signs as
 * "s3" too. */
static bool may_stream(const struct request *request)
{
    const char *query = text_after(request->head.target, "?");
    return text_equal(request->head.method, "PUT") && (!query || strstr(query, "partNumber=")) &&
           !http_head_get(&request->head, "X-Amz-Account-Id") &&
           signature_is_for_s3(request->signature.service) &&
           http_head_get(&request->head, "X-Amz-Content-SHA256");
}

/* Call with errno set. */
static json_t *refuse_body(void)
{
    return control_refusal(errno == EFBIG
                               ? text_copy("outside S3, a request's body is over the limit "
                                           "of 256 MiB.")
                               : text_errno("the request's body cannot be held"));
}

static json_t *hold_body(struct exchange *exchange)
{
    struct relay *relay = &exchange->relay;
    struct request *request = &exchange->request;
    struct http_body *body = &exchange->request_body;
    struct buf *input = &relay->from_client;
    errno = EFBIG;
    if (body->left > SPOOL_MAX)
        return refuse_body();
    if (http_head_get(&request->head, "Expect"))
        control_write(relay->client, RELAY_CONTINUE, sizeof RELAY_CONTINUE - 1, relay->cancel);
    http_head_set(&request->head, "Expect", NULL);
    while (http_body_is_open(body)) {
        if (!input->len && !control_read(relay->client, input, relay->cancel))
            return outcome_of_fault(UPSTREAM_CLOSED, NULL);
        buf_consume(input, http_body_take(body, input->data, input->len, &request->body.recent));
        if (!spool_settle(&request->body, request->permit->parts->spool_folder))
            return refuse_body();
    }
    if (body->state == HTTP_BODY_MALFORMED)
        return control_refusal(text_copy("the request's chunks are not well-formed."));
    return spool_finish(&request->body) ? NULL : refuse_body();
}

/* Plain HTTP through a proxy needs the whole URL in the request line. */
static void write_head(struct exchange *exchange, struct buf *out)
{
    struct request *request = &exchange->request;
    bool is_for_proxy = exchange->route.proxy && !request->url.is_secure;
    if (is_for_proxy)
        proxy_authorize(exchange->route.proxy, &request->head);
    AUTO_FREE char *authority = url_authority(&request->url);
    AUTO_FREE char *url = text_format("http://%s%s", authority, request->head.target);
    struct http_head sent = request->head;
    sent.target = is_for_proxy ? url : sent.target;
    http_head_write(&sent, out);
}

/* A held body that came in chunks leaves as a single chunk. */
static bool send_request(struct exchange *exchange)
{
    struct relay *relay = &exchange->relay;
    const struct spool *held = &exchange->request.body;
    AUTO_BUF start = {0};
    write_head(exchange, &start);
    if (!held->bytes)
        return relay_send(relay, start.data, start.len) &&
               relay_send_body(relay, &exchange->request_body,
                               http_head_get(&exchange->request.head, "Expect"));
    const char *end = "";
    if (exchange->request_body.framing == HTTP_CHUNKED) {
        buf_printf(&start, "%zx\r\n", held->len);
        end = held->len ? "\r\n0\r\n\r\n" : "\r\n";
    }
    /* A small request leaves in one packet. */
    size_t joined = held->len <= SPOOL_IN_MEMORY ? held->len : 0;
    buf_add(&start, held->bytes, joined);
    return relay_send(relay, start.data, start.len) &&
           relay_send(relay, held->bytes + joined, held->len - joined) &&
           relay_send(relay, end, strlen(end));
}

static void hide_secrets(const struct credential *credential, struct buf *text)
{
    reply_hide(text, credential->token);
    reply_hide(text, credential->secret);
}

/* Gives the command a response that was held whole, with no secret left in its head or body. */
static json_t *answer_with(struct exchange *exchange, struct buf *body)
{
    struct relay *relay = &exchange->relay;
    const struct credential *credential = &exchange->request.credential;
    hide_secrets(credential, body);
    if (!text_equal(exchange->request.head.method, "HEAD")) {
        AUTO_FREE char *length = text_format("%zu", body->len);
        http_head_set(&relay->response, "Transfer-Encoding", NULL);
        http_head_set(&relay->response, "Content-Length", length);
    }
    AUTO_BUF whole = {0};
    http_head_write(&relay->response, &whole);
    hide_secrets(credential, &whole);
    buf_add(&whole, buf_text(body), body->len);
    return control_write(relay->client, whole.data, whole.len, relay->cancel)
               ? outcome("answered")
               : outcome_of_fault(UPSTREAM_CLOSED, NULL);
}

/* NULL if AWS rejected the keys and there are new ones. AWS did nothing then, so the request can go
 * again. An error with no code, as for a HEAD, allows only a guess. */
static json_t *answer_with_error(struct exchange *exchange, struct buf *body, bool may_repeat)
{
    struct request *request = &exchange->request;
    hide_secrets(&request->credential, body);
    AUTO_FREE char *code = reply_error_code(&exchange->relay.response, body);
    request_report_error(request, code);
    bool is_a_guess = text_is_one_of(code, WORDS("400", "403"));
    bool is_renewed = (is_a_guess || reply_rejects_credentials(code)) && may_repeat &&
                      keys_renew(request, is_a_guess);
    if (is_renewed && request->body.bytes)
        return NULL;
    permission_allow_retry(request);
    /* Only the sender still has a body that streamed, and it tries again after this fault. */
    return is_renewed ? outcome_of_fault(UPSTREAM_CLOSED, NULL) : answer_with(exchange, body);
}

/* Takes out of a successful reply what the command may not see. */
static json_t *answer_with_reply(struct exchange *exchange, struct buf *body)
{
    const struct request *request = &exchange->request;
    struct credential like = request->credential;
    like.is_express = signature_is_for_s3(request_signing_name(request));
    AUTO_STRV hidden = {0};
    if ((request->operation.issues_keys &&
         !reply_exchange_keys(body, request->permit->parts->vault, &like)) ||
        (request->hides_members && !reply_hide_members(body, request->operation.hiding, &hidden)))
        return control_refusal(
            request_refusal(request, "was sent, but its reply is withheld: it has a form in which "
                                     "its secrets could not be found."));
    STRV_FOREACH (member, &hidden)
        permit_report(request->permit, json_pack("{ss}", "hidden", member));
    AUTO_FREE char *upload_id = permission_starts_upload(request) ? reply_upload_id(body) : NULL;
    if (upload_id)
        permission_allow_parts(request, upload_id);
    return answer_with(exchange, body);
}

static json_t *give_up(struct exchange *exchange)
{
    const struct relay *relay = &exchange->relay;
    const struct request *request = &exchange->request;
    request_report_error(request, relay->has_met_mark ? "AwsMcpRefused" : "NoAnswer");
    if (relay->has_met_mark)
        return control_refusal(request_refusal(request, ADMISSION_HAS_MARK));
    /* What broke this connection may have broken all, and the CLI's next try needs a good one. */
    if (relay->is_at_end || relay->fault == UPSTREAM_READ_TIMEOUT)
        pool_sweep(request->permit->parts->pool, true);
    permission_allow_retry(request);
    return outcome_of_fault(relay->fault, NULL);
}

/* Sends a request that has been checked and signed. An error may quote the session token, so it is
 * held and searched, like each reply that the gateway has to read. All others stream. */
static json_t *carry(struct exchange *exchange, bool may_repeat)
{
    struct relay *relay = &exchange->relay;
    const struct request *request = &exchange->request;
    json_t *ended = connect_upstream(exchange);
    if (ended) {
        permission_allow_retry(request);
        return ended;
    }
    if (!request_report(request))
        return control_refusal(text_copy("the command has ended."));
    if (!send_request(exchange) || !relay_await(relay, request->head.method))
        return give_up(exchange);
    bool has_failed = relay->response.status >= RELAY_FIRST_FAILING_STATUS;
    if (!has_failed && !request->operation.issues_keys && !request->hides_members &&
        !permission_starts_upload(request))
        return relay_return(relay) ? outcome("answered") : outcome_of_fault(relay->fault, NULL);
    AUTO_BUF body = {0};
    if (!relay_collect(relay, MAX_HELD_REPLY, &body))
        return give_up(exchange);
    return has_failed ? answer_with_error(exchange, &body, may_repeat)
                      : answer_with_reply(exchange, &body);
}

/* Not even a host's name is looked up before the request has been checked. */
static json_t *serve(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    json_t *ended = choose_route(exchange);
    if (ended || (ended = accept_request(exchange)))
        return ended;
    if (!signature_of_header(&request->head, &request->signature))
        signature_free(&request->signature);
    if (!may_stream(request) && (ended = hold_body(exchange)))
        return ended;
    request_name(request);
    struct operation *operation = &request->operation;
    request->hides_members = request->permit->only_reads && json_is_array(operation->hiding) &&
                             operation->access != ACCESS_WRITE;
    operation->access = request->hides_members ? ACCESS_READ : operation->access;
    char *refusal = admission_of_request(request);
    for (bool is_first = true; !refusal; is_first = false) {
        if ((ended = carry(exchange, is_first)))
            return ended;
        release_upstream(exchange);
        relay_reset(&exchange->relay);
        refusal = keys_sign(request);
    }
    request->is_refused = true;
    request_report(request);
    return control_refusal(refusal);
}

void exchange_serve(struct permit *permit, const json_t *message, int conversation, int client)
{
    struct exchange exchange = {
        .request = REQUEST_OF(permit, message, conversation),
        .relay = {.client = client,
                  .cancel = permit->link,
                  .send_ms = milliseconds(message, "connect_timeout"),
                  .receive_ms = milliseconds(message, "read_timeout")},
    };
    struct relay *relay = &exchange.relay;
    json_t *ended = serve(&exchange);
    bool is_answered = text_equal(json_text_at(ended, "outcome"), "answered");
    release_upstream(&exchange);
    permit_answer(permit, conversation, ended);
    /* A client that is still sending reads the response only when it is done. */
    while (is_answered && relay->is_cut_off &&
           control_read(client, &relay->from_client, permit->link))
        buf_truncate(&relay->from_client, 0);
    relay_reset(relay);
    url_free(&exchange.proxy);
    request_free(&exchange.request);
}
