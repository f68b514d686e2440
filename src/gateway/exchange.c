/* One request, from its head to its outcome, in a thread of its own:
 *
 *   read_signature, hold_and_name, admission_of_request, and then carry or rehearse
 *
 * A step that returns `json_t *` gives NULL to go on, or the outcome that ends the exchange. */
#include "gateway/exchange.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "gateway/accounts.h"
#include "gateway/admission.h"
#include "gateway/control.h"
#include "gateway/keys.h"
#include "gateway/permission.h"
#include "gateway/rehearsal.h"
#include "gateway/relay.h"
#include "gateway/reply.h"
#include "gateway/report.h"
#include "gateway/route.h"
#include "gateway/undo/recording.h"
#include "gateway/url_reading.h"

enum { MAX_HELD_REPLY = 32 * MIB };

struct exchange {
    struct request *request;
    struct http_body request_body; /* how much of it has been read */
    struct route route;
    struct relay relay;
    bool is_last, has_whole_reply;
};

static json_t *outcome_of_answer(const struct exchange *exchange)
{
    const struct relay *relay = &exchange->relay;
    return json_pack("{ss sb}", "outcome", "answered", "is_cut_off",
                     relay->is_cut_off || relay->is_out_of_step);
}

static json_t *outcome_of_fault(enum upstream_fault fault, const char *detail)
{
    return json_pack("{ss so}", "outcome", route_fault_name(fault), "detail", json_text(detail));
}

static json_t *connect_upstream(struct exchange *exchange)
{
    struct relay *relay = &exchange->relay;
    const struct request *request = exchange->request;
    struct upstream_failure failure = {0};
    relay->upstream = pool_take(
        request->parts->pool, &exchange->route.upstream, request->operation.access == ACCESS_READ,
        (struct wait_limit){relay->send_ms, request->permit->link}, &failure);
    AUTO_FREE char *detail = failure.detail;
    return relay->upstream ? NULL : outcome_of_fault(failure.fault, detail);
}

static void release_upstream(struct exchange *exchange)
{
    route_release(&exchange->route, exchange->request->parts->pool, &exchange->relay);
}

json_t *exchange_check_head(enum http_parse result)
{
    if (result == HTTP_INCOMPLETE)
        return outcome_of_fault(UPSTREAM_CLOSED, NULL);
    if (result == HTTP_TOO_LARGE)
        return control_refusal(text_copy("the request's headers are over the limit of 64 KiB."));
    return result == HTTP_MALFORMED
               ? control_refusal(text_copy("the request is not well-formed HTTP/1.1."))
               : NULL;
}

/* A request for a URL that a command was given leaves with that URL's own target, so it carries
 * nothing that the command has added. */
static void read_signature(struct request *request)
{
    struct http_head *head = &request->head;
    bool has_header = http_head_get(head, "Authorization");
    if (!has_header)
        request->given = given_urls_find(request->parts->given_urls, &request->url, head->target);
    if (request->given) {
        free(head->target);
        head->target = text_copy(json_text_at(request->given, "target"));
    }
    if (!(has_header ? signature_of_header : signature_of_query)(head, &request->signature))
        signature_free(&request->signature);
}

/* Whether the query has any field besides the SDK's name for the operation, and the headers that a
 * presigned URL has moved there. */
static bool has_own_query(const struct request *request)
{
    AUTO_STRV fields = strv_split(text_after(request->head.target, "?"), "&");
    STRV_FOREACH (field, &fields) {
        AUTO_FREE char *name = url_decode(field, strcspn(field, "="));
        text_lower(name);
        bool is_moved_header = request->signature.is_in_query && text_starts(name, "x-amz-") &&
                               !text_equal(name, "x-amz-account-id");
        if (!is_moved_header && !text_equal(name, "x-id"))
            return true;
    }
    return false;
}

/* Only the contents of an S3 object stream. Any other body is held: to hash it, to name the
 * operation by it, and to show it in a question. A PUT with a query sets a policy or the like,
 * unless it is a part of an upload. One with X-Amz-Account-Id is for S3 Control, which signs as
 * "s3" too. */
static bool may_stream(const struct request *request)
{
    const struct http_head *head = &request->head;
    return text_equal(head->method, "PUT") && signature_is_for_s3(request->signature.service) &&
           !http_head_get(head, "X-Amz-Account-Id") &&
           (request->signature.is_in_query || http_head_get(head, "X-Amz-Content-SHA256")) &&
           (!has_own_query(request) || strstr(text_after(head->target, "?"), "partNumber="));
}

/* Such a body has no end until the response has begun, so it is refused unread. */
static bool sends_events(const struct request *request)
{
    return text_equal(http_head_get(&request->head, "X-Amz-Content-SHA256"),
                      "STREAMING-AWS4-HMAC-SHA256-EVENTS");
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
    struct request *request = exchange->request;
    struct http_body *body = &exchange->request_body;
    struct buf *input = &request->client->input;
    errno = EFBIG;
    if (body->left > SPOOL_MAX)
        return refuse_body();
    if (http_head_get(&request->head, "Expect"))
        downstream_write(request->client, RELAY_CONTINUE, strlen(RELAY_CONTINUE));
    http_head_set(&request->head, "Expect", NULL);
    while (http_body_is_open(body)) {
        if (!input->len && !downstream_read(request->client, WAIT_FOR_EVER))
            return outcome_of_fault(UPSTREAM_CLOSED, NULL);
        buf_consume(input, http_body_take(body, input->data, input->len, &request->body.recent));
        if (!spool_settle(&request->body, request->parts->spool_folder))
            return refuse_body();
    }
    if (body->state == HTTP_BODY_MALFORMED)
        return control_refusal(text_copy("the request's chunks are not well-formed."));
    return spool_finish(&request->body) ? NULL : refuse_body();
}

static json_t *hold_and_name(struct exchange *exchange)
{
    struct request *request = exchange->request;
    if (may_stream(request) || sends_events(request)) {
        request_name(request);
        /* Only its host says that this PUT has no key, and so has settings for a body. */
        if (!request_is_for_s3(request, WORDS("CreateBucket")))
            return NULL;
    }
    json_t *ended = hold_body(exchange);
    if (!ended)
        request_name(request);
    return ended;
}

/* A held body that came in chunks leaves as a single chunk. */
static bool send_request(struct exchange *exchange)
{
    struct relay *relay = &exchange->relay;
    struct request *request = exchange->request;
    const struct spool *held = &request->body;
    AUTO_BUF start = {0};
    route_write_head(&exchange->route, &request->url, &request->head, &start);
    if (request->credential.secret && chunks_are_signed(request->payload))
        relay->chunks = (struct chunks){&request->signature, request->credential.secret};
    if (!held->bytes)
        return relay_send(relay, start.data, start.len) &&
               relay_send_body(relay, &exchange->request_body,
                               http_head_get(&request->head, "Expect"));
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

static void hide_secrets(const struct request *request, struct buf *text)
{
    reply_hide(text, request->credential.token);
    reply_hide(text, request->credential.secret);
    /* A redirect or an error may quote the URL, which this makes valid anywhere. */
    if (request->signature.is_in_query && request->credential.secret)
        reply_hide(text, request->signature.value);
    AUTO_STRV of_url = json_strings(json_object_get(request->given, "secrets"), NULL);
    STRV_FOREACH (secret, &of_url)
        reply_hide(text, secret);
}

/* Gives the command a response that was held whole, with no secret left in its head or body. */
static json_t *answer_with(struct exchange *exchange, struct buf *body)
{
    struct relay *relay = &exchange->relay;
    hide_secrets(exchange->request, body);
    if (!text_equal(exchange->request->head.method, "HEAD")) {
        AUTO_FREE char *length = text_format("%zu", body->len);
        http_head_set(&relay->response, "Transfer-Encoding", NULL);
        http_head_set(&relay->response, "Content-Length", length);
    }
    AUTO_BUF whole = {0};
    http_head_write(&relay->response, &whole);
    hide_secrets(exchange->request, &whole);
    buf_add(&whole, buf_text(body), body->len);
    return downstream_write(relay->client, whole.data, whole.len)
               ? outcome_of_answer(exchange)
               : outcome_of_fault(UPSTREAM_CLOSED, NULL);
}

/* NULL if AWS rejected the keys and there are new ones. AWS did nothing then, so the request can go
 * again. An error with no code, as for a HEAD, allows only a guess. */
static json_t *answer_with_error(struct exchange *exchange, struct buf *body, bool may_repeat)
{
    struct request *request = exchange->request;
    hide_secrets(request, body);
    AUTO_FREE char *code = reply_error_code(&exchange->relay.response, body);
    report_failure(request, &exchange->relay.response, body);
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
    struct request *request = exchange->request;
    free(report_reply(request, &exchange->relay.response, body));
    AUTO_JSON *roles = request->operation.issues_keys ? accounts_roles_after(request) : NULL;
    struct credential like = request->credential;
    like.roles = roles;
    like.rule = rule_names[request->role_rule];
    like.account = request->role_account ? request->role_account : like.account;
    like.is_express = signature_is_for_s3(request_signing_name(request));
    struct reply_hiding hiding = {request->operation.hiding, url_reading_stand_in, request};
    bool is_clean = (!request->operation.issues_keys ||
                     reply_exchange_keys(body, request->parts->vault, &like)) &&
                    (!request->hides_members || reply_hide_members(body, &hiding));
    AUTO_STRV hidden = hiding.found;
    if (!is_clean)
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
    struct request *request = exchange->request;
    report_error(request,
                 relay->has_met_mark || relay->has_bad_chunks ? REPORT_REFUSED : REPORT_NO_ANSWER);
    if (relay->has_bad_chunks)
        return control_refusal(request_refusal(
            request, "has chunks that are not well-formed, or over the limit of 16 MiB."));
    if (relay->has_met_mark)
        return control_refusal(request_refusal(request, ADMISSION_HAS_MARK));
    /* What broke this connection may have broken all, and the CLI's next try needs a good one. */
    if (relay->is_at_end || relay->fault == UPSTREAM_READ_TIMEOUT)
        pool_sweep(request->parts->pool, true);
    permission_allow_retry(request);
    return outcome_of_fault(relay->fault, NULL);
}

/* An object's content is no word of AWS's. */
static bool may_give_urls(const struct request *request)
{
    return !signature_is_for_s3(request_signing_name(request)) && !request->permit->only_reads;
}

static void read_streamed_reply(void *arg, const struct buf *content)
{
    struct exchange *exchange = arg;
    exchange->has_whole_reply = true;
    if (may_give_urls(exchange->request))
        url_reading_note(exchange->request, content);
    free(report_reply(exchange->request, &exchange->relay.response, content));
}

static json_t *stream_reply(struct exchange *exchange)
{
    struct request *request = exchange->request;
    bool is_change = request->operation.access == ACCESS_WRITE;
    struct relay_reader reader = {is_change || may_give_urls(request) ? read_streamed_reply : NULL,
                                  exchange};
    if (relay_return(&exchange->relay, reader))
        return outcome_of_answer(exchange);
    if (is_change && !exchange->has_whole_reply)
        report_error(request, REPORT_NO_ANSWER);
    return outcome_of_fault(exchange->relay.fault, NULL);
}

/* Sends a request that has been checked and signed. An error may quote the session token, so it is
 * held and searched, like each reply that the gateway has to read. All others stream. */
static json_t *carry(struct exchange *exchange, bool may_repeat)
{
    struct relay *relay = &exchange->relay;
    struct request *request = exchange->request;
    json_t *ended = connect_upstream(exchange);
    if (ended) {
        permission_allow_retry(request);
        return ended;
    }
    char *problem = report_sending(request);
    if (problem)
        return control_refusal(problem);
    if (!send_request(exchange) || !relay_await(relay, request->head.method))
        return give_up(exchange);
    if (exchange->is_last)
        http_head_set(&relay->response, "Connection", "close");
    bool has_failed = relay->response.status >= RELAY_FIRST_FAILING_STATUS;
    if (!has_failed && !request->operation.issues_keys && !request->hides_members &&
        !permission_starts_upload(request))
        return stream_reply(exchange);
    AUTO_BUF body = {0};
    if (!relay_collect(relay, MAX_HELD_REPLY, &body))
        return give_up(exchange);
    return has_failed ? answer_with_error(exchange, &body, may_repeat)
                      : answer_with_reply(exchange, &body);
}

/* Reads the rest of the body, and answers with a success that is made up. */
static json_t *rehearse(struct exchange *exchange)
{
    struct request *request = exchange->request;
    struct downstream *client = request->client;
    struct buf *input = &client->input;
    char *problem = report_rehearsed(request);
    if (problem)
        return control_refusal(problem);
    if (http_head_get(&request->head, "Expect"))
        downstream_write(client, RELAY_CONTINUE, strlen(RELAY_CONTINUE));
    while (http_body_is_open(&exchange->request_body)) {
        if (!input->len && !downstream_read(client, WAIT_FOR_EVER))
            return outcome_of_fault(UPSTREAM_CLOSED, NULL);
        buf_consume(input, http_body_take(&exchange->request_body, input->data, input->len, NULL));
    }
    if (permission_starts_upload(request))
        permission_allow_parts(request, REHEARSAL_UPLOAD_ID);
    AUTO_BUF response = {0};
    rehearsal_write_response(request, &response);
    return exchange->request_body.state == HTTP_BODY_DONE &&
                   downstream_write(client, response.data, response.len)
               ? outcome_of_answer(exchange)
               : outcome_of_fault(UPSTREAM_CLOSED, NULL);
}

/* Not even a host's name is looked up before the request has been checked. */
static json_t *serve(struct exchange *exchange, const char *ca_file)
{
    struct request *request = exchange->request;
    struct permit *permit = request->permit;
    char *refusal = ca_file ? route_choose(&exchange->route, permit, &request->url, ca_file) : NULL;
    if (refusal)
        return control_refusal(refusal);
    exchange->request_body = http_body_of_request(&request->head);
    if (exchange->request_body.state == HTTP_BODY_MALFORMED)
        return exchange_check_head(HTTP_MALFORMED);
    read_signature(request);
    json_t *ended = hold_and_name(exchange);
    if (ended)
        return ended;
    struct operation *operation = &request->operation;
    request->hides_members =
        permit->only_reads && json_is_array(operation->hiding) && operation->access != ACCESS_WRITE;
    request->would_be_secret = request->hides_members && operation->access == ACCESS_SECRET;
    request->ca_file = ca_file;
    operation->access = request->hides_members ? ACCESS_READ : operation->access;
    refusal = admission_of_request(request);
    if (!refusal && rehearsal_has_taken(request))
        return rehearse(exchange);
    if (!refusal && !ca_file)
        refusal = route_choose(&exchange->route, permit, &request->url,
                               route_ca_file(permit, request->credential.profile));
    for (bool is_first = true; !refusal; is_first = false) {
        if ((ended = carry(exchange, is_first)))
            return ended;
        release_upstream(exchange);
        relay_reset(&exchange->relay);
        refusal = keys_sign(request);
    }
    report_refused(request);
    return control_refusal(refusal);
}

json_t *exchange_run(struct request *request, struct exchange_options options)
{
    struct exchange exchange = {
        .request = request,
        .relay = {request->client, options.connect_ms, options.read_ms},
        .is_last = options.is_last,
    };
    json_t *outcome = serve(&exchange, options.ca_file);
    release_upstream(&exchange);
    relay_reset(&exchange.relay);
    route_free(&exchange.route);
    recording_end(request);
    return outcome;
}
