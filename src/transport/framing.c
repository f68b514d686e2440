/* The states follow the parts of a request:
 *
 *     REQUEST_LINE --> HEADERS --> CHUNK_SIZE --> TRAILERS --> DONE
 *                                    |    ^
 *                                    v    |
 *                                  CHUNK_DATA
 *
 * A body that is not chunked has its size in a header, so then DONE follows HEADERS. It also
 * follows any refusal, and a malformed header, which evhttp refuses rightly by itself. */
#include "transport/framing.h"

#include <event2/http.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "mcp/message.h"

enum state { REQUEST_LINE, HEADERS, CHUNK_SIZE, CHUNK_DATA, TRAILERS, DONE };

#define HEADER_LIMIT "The request's headers are longer than the limit of 32 KiB."
static const struct framing_refusal
    long_headers = {HTTP_BADREQUEST, HEADER_LIMIT},
    long_trailers = {HTTP_ENTITYTOOLARGE, HEADER_LIMIT},
    long_body = {HTTP_ENTITYTOOLARGE, "The request's body is longer than the limit of 8 MiB."},
    /* evhttp would call this request too large. */
    bad_chunks = {HTTP_BADREQUEST,
                  "The request's chunked body is malformed, or has chunk extensions."};

struct framing {
    enum state state;
    struct buf line;     /* the part of the current line that has arrived */
    size_t header_bytes; /* in the lines before it */
    size_t body_bytes, chunk_left;
    bool has_length; /* as in evhttp, only the first such header counts */
    bool length_too_long, chunked;
    const struct mcp_revision *revision;
    const struct framing_refusal *refusal;
};

static void refuse(struct framing *framing, const struct framing_refusal *refusal)
{
    framing->refusal = refusal;
    framing->state = DONE;
}

/* A line that starts with white space continues the one before it. */
static bool is_field(const char *line)
{
    return *line == ' ' || *line == '\t' || (*line != ':' && strchr(line, ':'));
}

/* The value in a header line if it starts with `name`, which includes the colon. Otherwise NULL. */
static const char *value_of(const char *line, const char *name)
{
    size_t len = strlen(name);
    return strncasecmp(line, name, len) == 0 ? line + len + strspn(line + len, " ") : NULL;
}

/* Of a list of transfer codings, the last one delimits the body. */
static bool ends_with_chunked(const char *codings)
{
    const char *comma = strrchr(codings, ','), *last = comma ? comma + 1 : codings;
    return strcasecmp(last + strspn(last, " \t"), "chunked") == 0;
}

static void take_header(struct framing *framing)
{
    buf_trim_end(&framing->line);
    const char *line = buf_text(&framing->line), *length = value_of(line, "Content-Length:"),
               *encoding = value_of(line, "Transfer-Encoding:"),
               *version = value_of(line, "MCP-Protocol-Version:");
    if (length && !framing->has_length) {
        char *end;
        framing->has_length = true;
        framing->length_too_long = strtoll(length, &end, 10) > MCP_MAX_MESSAGE && !*end;
    } else if (encoding) {
        framing->chunked |= ends_with_chunked(encoding);
    } else if (version) {
        framing->revision = mcp_revision_named(version);
    }
}

static void end_headers(struct framing *framing)
{
    if (framing->chunked)
        framing->state = CHUNK_SIZE;
    else if (framing->length_too_long)
        refuse(framing, &long_body);
    else
        framing->state = DONE;
}

static void take_chunk_size(struct framing *framing, const char *line)
{
    size_t digits = strspn(line, "0123456789abcdefABCDEF");
    unsigned long long size = strtoull(line, NULL, 16); /* the largest value on overflow */
    if (!digits || (line[digits] && line[digits] != ' ')) {
        refuse(framing, &bad_chunks);
    } else if (size > MCP_MAX_MESSAGE - framing->body_bytes) {
        refuse(framing, &long_body);
    } else {
        framing->chunk_left = (size_t)size;
        framing->body_bytes += framing->chunk_left;
        framing->state = size ? CHUNK_DATA : TRAILERS;
    }
}

static void take_line(struct framing *framing)
{
    const char *line = buf_text(&framing->line);
    if (framing->state != CHUNK_SIZE)
        framing->header_bytes += framing->line.len;
    switch (framing->state) {
    case REQUEST_LINE:
        framing->state = HEADERS;
        break;
    case HEADERS:
        if (!*line)
            end_headers(framing);
        else if (is_field(line) || *line == ':') /* some versions of evhttp let that pass */
            take_header(framing);
        else
            framing->state = DONE;
        break;
    case CHUNK_SIZE:
        if (*line) /* an empty line ends the chunk before */
            take_chunk_size(framing, line);
        break;
    case TRAILERS:
        if (!*line)
            framing->state = DONE;
        else if (!is_field(line) || strchr(line, '\r'))
            refuse(framing, &bad_chunks);
        break;
    case CHUNK_DATA:
    case DONE:
        break;
    }
}

/* Takes bytes up to the end of the current line, and returns how many. */
static size_t add_to_line(struct framing *framing, const char *bytes, size_t len)
{
    struct buf *line = &framing->line;
    const char *end = memchr(bytes, '\n', len);
    size_t taken = end ? (size_t)(end - bytes) : len;
    buf_add(line, bytes, taken);
    /* A carriage return at the end is not counted, even before its line feed has arrived. */
    size_t counted = line->len - (line->len && line->data[line->len - 1] == '\r');
    if (framing->state == CHUNK_SIZE && counted > FRAMING_MAX_HEADERS) {
        refuse(framing, &bad_chunks);
    } else if (framing->state != CHUNK_SIZE &&
               framing->header_bytes + counted > FRAMING_MAX_HEADERS) {
        refuse(framing, framing->state == TRAILERS ? &long_trailers : &long_headers);
    } else if (end) {
        buf_truncate(line, counted);
        take_line(framing);
        buf_truncate(line, 0);
    }
    return taken + (end != NULL);
}

static size_t skip_chunk_data(struct framing *framing, size_t len)
{
    size_t taken = len < framing->chunk_left ? len : framing->chunk_left;
    framing->chunk_left -= taken;
    if (!framing->chunk_left)
        framing->state = CHUNK_SIZE;
    return taken;
}

struct framing *framing_new(void)
{
    return mem_alloc(sizeof(struct framing));
}

bool framing_add(struct framing *framing, const char *bytes, size_t len)
{
    for (size_t at = 0; at < len && framing->state != DONE;)
        at += framing->state == CHUNK_DATA ? skip_chunk_data(framing, len - at)
                                           : add_to_line(framing, bytes + at, len - at);
    return framing->state != DONE;
}

const struct framing_refusal *framing_refusal(const struct framing *framing)
{
    return framing->refusal;
}

const struct mcp_revision *framing_revision(const struct framing *framing)
{
    return framing->revision;
}

void framing_release(struct framing **framing)
{
    if (*framing)
        buf_free(&(*framing)->line);
    free(*framing);
    *framing = NULL;
}
