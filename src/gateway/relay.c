#include "gateway/relay.h"

#include <string.h>
#include <strings.h>

#include "base/fd.h"
#include "base/stand_in.h"
#include "base/text.h"

enum { BUFFER_SIZE = 128 * KIB, HTTP_CONTINUE = 100, FIRST_FINAL_STATUS = 200 };
enum { MAX_SHOWN_TO_READER = 4 * MIB, MAX_JOINED = 16 * KIB };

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
            !downstream_write(relay->client, RELAY_CONTINUE, strlen(RELAY_CONTINUE)))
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
            struct wait_limit limit = {relay->send_ms, relay->client->cancel};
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

/* Signed chunks can lie within HTTP's own, which then have to be cut anew. */
static bool send_signed_chunks(struct relay *relay, const struct http_body *body)
{
    AUTO_BUF content = {0};
    bool is_last = body->state == HTTP_BODY_DONE;
    relay->has_bad_chunks =
        !chunks_sign(&relay->chunks, &content) || (is_last && !chunks_are_complete(&relay->chunks));
    if (relay->has_bad_chunks || meets_mark(relay, buf_text(&content), content.len))
        return false;
    if (body->framing != HTTP_CHUNKED)
        return relay_send(relay, buf_text(&content), content.len);
    AUTO_FREE char *size = text_format("%zx\r\n", content.len);
    bool is_sent = !content.len ||
                   (relay_send(relay, size, strlen(size)) &&
                    relay_send(relay, content.data, content.len) && relay_send(relay, "\r\n", 2));
    return is_sent && (!is_last || relay_send(relay, "0\r\n\r\n", strlen("0\r\n\r\n")));
}

static bool send_what_has_come(struct relay *relay, struct http_body *body)
{
    struct buf *input = &relay->client->input;
    bool is_signed = relay->chunks.signature;
    size_t used =
        http_body_take(body, input->data, input->len, is_signed ? &relay->chunks.pending : NULL);
    relay->has_bad_chunks = body->state == HTTP_BODY_MALFORMED;
    bool is_sent = !relay->has_bad_chunks && (is_signed ? send_signed_chunks(relay, body)
                                                        : !meets_mark(relay, input->data, used) &&
                                                              relay_send(relay, input->data, used));
    buf_consume(input, used);
    return is_sent;
}

bool relay_send_body(struct relay *relay, struct http_body *body, bool expects_continue)
{
    struct downstream *client = relay->client;
    while (http_body_is_open(body) && !relay->is_cut_off) {
        enum downstream_state state =
            client->input.len ? DOWNSTREAM_HAS_MORE : downstream_read_now(client);
        if (state != DOWNSTREAM_IS_QUIET) {
            expects_continue = false;
            if (state == DOWNSTREAM_HAS_ENDED || !send_what_has_come(relay, body))
                return fail(relay, UPSTREAM_CLOSED);
        } else if (wants_no_more(relay) || (expects_continue && relay->response.status)) {
            relay->is_cut_off = true;
        } else if (wait_for_either(upstream_events(relay, 0), (struct pollfd){client->fd, POLLIN},
                                   (struct wait_limit){relay->receive_ms, client->cancel}) !=
                   WAIT_READY) {
            /* The client has sent less than it announced, and itself waits for the response. */
            return fail(relay, UPSTREAM_READ_TIMEOUT);
        }
    }
    return true;
}

/* If the client closes its socket meanwhile, the wait fails. What it still sends is dropped, unless
 * that may be its next request. */
static bool await_upstream(struct relay *relay, int ms)
{
    struct downstream *client = relay->client;
    enum wait_result result =
        wait_for_either(upstream_awaited(relay->upstream), (struct pollfd){client->fd, POLLIN},
                        (struct wait_limit){ms, client->cancel});
    if (result != WAIT_READY)
        return fail(relay, result == WAIT_TIMED_OUT ? UPSTREAM_READ_TIMEOUT : UPSTREAM_CLOSED);
    relay->is_out_of_step |= relay->is_cut_off || client->input.len > HTTP_MAX_HEAD;
    if (relay->is_out_of_step)
        buf_truncate(&client->input, 0);
    return downstream_read_now(client) != DOWNSTREAM_HAS_ENDED || fail(relay, UPSTREAM_CLOSED);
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

/* Writes `before`, which it empties, and then the bytes. A small response leaves in one piece. */
static bool write_after(struct relay *relay, struct buf *before, const char *bytes, size_t len)
{
    size_t joined = len <= MAX_JOINED ? len : 0;
    buf_add(before, bytes, joined);
    bool is_written = downstream_write(relay->client, before->data, before->len) &&
                      downstream_write(relay->client, bytes + joined, len - joined);
    buf_truncate(before, 0);
    return is_written;
}

/* The client has its own timeout for the body, and leaves when that is over. */
bool relay_return(struct relay *relay, struct relay_reader reader)
{
    /* A body that just ends could not be told from one that the gateway's death cut short. */
    bool adds_chunks = relay->body.framing == HTTP_UNTIL_CLOSE;
    if (adds_chunks)
        http_head_set(&relay->response, "Transfer-Encoding", "chunked");
    struct buf *input = &relay->from_upstream;
    AUTO_BUF unsent = {0};
    AUTO_BUF content = {0};
    http_head_write(&relay->response, &unsent);
    if (reader.read && relay->body.state == HTTP_BODY_DONE)
        reader.read(reader.arg, &content);
    bool goes_on =
        (input->len && http_body_is_open(&relay->body)) || write_after(relay, &unsent, "", 0);
    while (goes_on && http_body_is_open(&relay->body)) {
        if (!read_body(relay, WAIT_FOR_EVER))
            return false;
        bool is_read = reader.read && content.len < MAX_SHOWN_TO_READER;
        size_t used =
            http_body_take(&relay->body, input->data, input->len, is_read ? &content : NULL);
        if (reader.read && (!used || relay->body.state == HTTP_BODY_DONE))
            reader.read(reader.arg, &content);
        if (adds_chunks)
            buf_printf(&unsent, "%zx\r\n", used);
        goes_on = write_after(relay, &unsent, buf_text(input), used) &&
                  (!adds_chunks || downstream_write(relay->client, "\r\n", 2));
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
    chunks_free(&relay->chunks);
    buf_free(&relay->from_upstream);
    buf_free(&relay->seam);
    http_head_free(&relay->response);
    *relay = (struct relay){relay->client, relay->send_ms, relay->receive_ms,
                            .is_out_of_step = relay->is_out_of_step};
}
