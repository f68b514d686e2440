#include "gateway/relay.h"

#include <string.h>
#include <strings.h>

#include "base/fd.h"
#include "base/stand_in.h"
#include "base/text.h"
#include "gateway/control.h"

enum { BUFFER_SIZE = 128 * KIB, HTTP_CONTINUE = 100, FIRST_FINAL_STATUS = 200 };

static bool fail(struct relay *relay, enum upstream_fault fault)
{
    relay->fault = fault;
    return false;
}

/* Reads what the upstream has sent, without waiting. TLS yields it in small records. */
static ssize_t read_upstream(struct relay *relay)
{
    struct buf *input = &relay->from_upstream;
    char *room = buf_reserve(input, BUFFER_SIZE);
    size_t filled = 0;
    ssize_t got;
    do {
        got = upstream_read(relay->upstream, room + filled, BUFFER_SIZE - filled);
        filled += got > 0 ? (size_t)got : 0;
    } while (got > 0 && filled < BUFFER_SIZE);
    buf_extend(input, filled);
    relay->is_broken |= got == UPSTREAM_BROKEN;
    relay->is_at_end |= got == 0 || got == UPSTREAM_BROKEN;
    return filled ? (ssize_t)filled : got;
}

/* Takes in what has arrived of the response's head, and passes on a "100 Continue". Returns
 * whether there is a final response, or may still be one. */
static bool listen_for_head(struct relay *relay)
{
    read_upstream(relay);
    while (relay->response.status < FIRST_FINAL_STATUS) {
        http_head_free(&relay->response);
        enum http_parse result = http_head_take_response(&relay->from_upstream, &relay->response);
        if (result != HTTP_COMPLETE)
            return result == HTTP_INCOMPLETE && !relay->is_at_end;
        if (relay->response.status == HTTP_CONTINUE &&
            !control_write(relay->client, RELAY_CONTINUE, sizeof RELAY_CONTINUE - 1, relay->cancel))
            return false;
    }
    return true;
}

/* Whether to stop sending, because the upstream has failed the request or has gone. One that
 * reports success early may still be reading, and must get the rest. */
static bool wants_no_more(struct relay *relay)
{
    relay->is_cut_off |= !relay->response.status && !listen_for_head(relay);
    relay->is_cut_off |= relay->response.status >= RELAY_FIRST_FAILING_STATUS;
    return relay->is_cut_off;
}

/* What to poll for: `events`, and input for as long as the response's head is outstanding. */
static struct pollfd upstream_events(const struct relay *relay, short events)
{
    bool is_listening = !relay->response.status;
    return (struct pollfd){.fd = events || is_listening ? upstream_awaited(relay->upstream).fd : -1,
                           .events = (short)(events | (is_listening ? POLLIN : 0))};
}

bool relay_send(struct relay *relay, const char *bytes, size_t len)
{
    for (size_t done = 0; done < len && !relay->is_cut_off;) {
        ssize_t sent = upstream_write(relay->upstream, bytes + done, len - done);
        if (sent > 0) {
            done += (size_t)sent;
        } else if (sent == UPSTREAM_BROKEN) {
            relay->is_cut_off = true;
        } else if (!wants_no_more(relay)) {
            struct pollfd upstream = upstream_events(relay, POLLOUT);
            struct wait_limit limit = {relay->send_ms, relay->cancel};
            if (wait_for(upstream.fd, upstream.events, limit) != WAIT_READY)
                return fail(relay, UPSTREAM_CLOSED);
        }
    }
    return true;
}

/* Looking for one rare letter is several times as quick as memmem(3). */
static bool has_mark(const char *bytes, size_t len)
{
    size_t mark = strlen(HIDDEN_MARK), before = strcspn(HIDDEN_MARK, "v");
    for (const char *at = bytes; (at = memchr(at, 'v', len - (size_t)(at - bytes))); at++) {
        size_t start = (size_t)(at - bytes) - before; /* beyond `len` if it wraps */
        if (start < len && len - start >= mark && memcmp(bytes + start, HIDDEN_MARK, mark) == 0)
            return true;
    }
    return false;
}

/* Whether these bytes hold HIDDEN_MARK, or complete one that the bytes before them began. */
static bool meets_mark(struct relay *relay, const char *bytes, size_t len)
{
    struct buf *seam = &relay->seam;
    size_t mark = strlen(HIDDEN_MARK), edge = len < mark ? len : mark;
    buf_add(seam, bytes, edge);
    relay->has_met_mark = has_mark(buf_text(seam), seam->len) || has_mark(bytes, len);
    buf_add(seam, bytes + len - edge, len > mark ? edge : 0);
    buf_consume(seam, seam->len > mark ? seam->len - mark : 0);
    return relay->has_met_mark;
}

bool relay_send_body(struct relay *relay, struct http_body *body, bool expects_continue)
{
    struct buf *input = &relay->from_client;
    while (http_body_is_open(body) && !relay->is_cut_off) {
        if (input->len) {
            expects_continue = false;
            size_t used = http_body_take(body, input->data, input->len, NULL);
            if (body->state == HTTP_BODY_MALFORMED || meets_mark(relay, input->data, used) ||
                !relay_send(relay, input->data, used))
                return fail(relay, UPSTREAM_CLOSED);
            buf_consume(input, used);
        } else if (fd_poll(relay->client, POLLIN, 0)) {
            if (!control_read(relay->client, input, relay->cancel))
                return fail(relay, UPSTREAM_CLOSED);
        } else if (wants_no_more(relay) || (expects_continue && relay->response.status)) {
            relay->is_cut_off = true;
        } else if (wait_for_either(
                       upstream_events(relay, 0), (struct pollfd){relay->client, POLLIN},
                       (struct wait_limit){relay->receive_ms, relay->cancel}) != WAIT_READY) {
            /* The client has sent less than it announced, and itself waits for the response. */
            return fail(relay, UPSTREAM_READ_TIMEOUT);
        }
    }
    return true;
}

/* Whatever the client still sends meanwhile is dropped. If it closes its socket, the wait fails. */
static bool await_upstream(struct relay *relay, int ms)
{
    enum wait_result result =
        wait_for_either(upstream_awaited(relay->upstream), (struct pollfd){relay->client, POLLIN},
                        (struct wait_limit){ms, relay->cancel});
    if (result != WAIT_READY)
        return fail(relay, result == WAIT_TIMED_OUT ? UPSTREAM_READ_TIMEOUT : UPSTREAM_CLOSED);
    buf_truncate(&relay->from_client, 0);
    return !fd_poll(relay->client, POLLIN, 0) ||
           control_read(relay->client, &relay->from_client, relay->cancel) ||
           fail(relay, UPSTREAM_CLOSED);
}

bool relay_await(struct relay *relay, const char *method)
{
    while (!relay->response.status) {
        if (!listen_for_head(relay))
            return fail(relay, UPSTREAM_CLOSED);
        if (!relay->response.status && !await_upstream(relay, relay->receive_ms))
            return false;
    }
    relay->body = http_body_of_response(&relay->response, method);
    return true;
}

/* Gets more of the body into `from_upstream`. At the proper end of a body that has no length, it
 * succeeds with nothing. */
static bool read_body(struct relay *relay, int ms)
{
    while (!relay->from_upstream.len) {
        if (relay->is_at_end)
            return (relay->body.framing == HTTP_UNTIL_CLOSE && !relay->is_broken) ||
                   fail(relay, UPSTREAM_CLOSED);
        if (read_upstream(relay) == UPSTREAM_NOT_NOW && !await_upstream(relay, ms))
            return false;
    }
    return true;
}

bool relay_collect(struct relay *relay, size_t max, struct buf *content)
{
    struct buf *input = &relay->from_upstream;
    while (http_body_is_open(&relay->body)) {
        if (!read_body(relay, relay->receive_ms))
            return false;
        if (!input->len)
            return true;
        buf_consume(input, http_body_take(&relay->body, input->data, input->len, content));
        if (content->len > max)
            return fail(relay, UPSTREAM_CLOSED);
    }
    return relay->body.state == HTTP_BODY_DONE || fail(relay, UPSTREAM_CLOSED);
}

/* The client has its own timeout for the body, and leaves when that is over. */
bool relay_return(struct relay *relay)
{
    /* A body that just ends could not be told from one that the gateway's death cut short. */
    bool adds_chunks = relay->body.framing == HTTP_UNTIL_CLOSE;
    if (adds_chunks)
        http_head_set(&relay->response, "Transfer-Encoding", "chunked");
    struct buf *input = &relay->from_upstream;
    AUTO_BUF head = {0};
    http_head_write(&relay->response, &head);
    bool goes_on = control_write(relay->client, head.data, head.len, relay->cancel);
    while (goes_on && http_body_is_open(&relay->body)) {
        if (!read_body(relay, WAIT_FOR_EVER))
            return false;
        size_t used = http_body_take(&relay->body, input->data, input->len, NULL);
        AUTO_FREE char *size = adds_chunks ? text_format("%zx\r\n", used) : NULL;
        goes_on = (!size || control_write(relay->client, size, strlen(size), relay->cancel)) &&
                  control_write(relay->client, input->data, used, relay->cancel) &&
                  (!size || control_write(relay->client, "\r\n", 2, relay->cancel));
        buf_consume(input, used);
        if (!used)
            return goes_on || fail(relay, UPSTREAM_CLOSED);
    }
    return (goes_on && relay->body.state == HTTP_BODY_DONE) || fail(relay, UPSTREAM_CLOSED);
}

bool relay_can_reuse_upstream(const struct relay *relay)
{
    const struct http_head *response = &relay->response;
    const char *connection = http_head_get(response, "Connection");
    return relay->upstream && response->status && relay->body.state == HTTP_BODY_DONE &&
           !relay->is_cut_off && !relay->is_at_end && !relay->from_upstream.len &&
           text_starts(response->status_line, "HTTP/1.1") &&
           (!connection || strcasecmp(connection, "keep-alive") == 0);
}

void relay_reset(struct relay *relay)
{
    buf_free(&relay->from_client);
    buf_free(&relay->from_upstream);
    buf_free(&relay->seam);
    http_head_free(&relay->response);
    *relay = (struct relay){relay->client, relay->cancel, relay->send_ms, relay->receive_ms};
}
