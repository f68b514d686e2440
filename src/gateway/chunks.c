#include "gateway/chunks.h"

#include <string.h>

#include "base/text.h"
#include "gateway/signing.h"

#define AFTER_SIZE ";chunk-signature="
#define BEFORE_LAST_SIGNATURE "x-amz-trailer-signature:"
enum { MAX_LINE = KIB, MAX_TRAILERS = 8 * KIB, MAX_DIGITS = 8 };
enum { MALFORMED = -1, INCOMPLETE = 0 };

bool chunks_are_signed(const char *payload)
{
    return payload && text_matches_one_of(payload, WORDS("STREAMING-AWS4-*-PAYLOAD",
                                                         "STREAMING-AWS4-*-PAYLOAD-TRAILER"));
}

/* Adds the next signature in place of `old`. SigV4a's vary in length, and are padded with stars. */
static bool add_signature(struct chunks *chunks, const char *kind, const char *hashes,
                          const char *old, struct buf *out)
{
    char *next =
        signature_in_chain(chunks->signature, chunks->secret, kind,
                           chunks->previous ? chunks->previous : chunks->signature->value, hashes);
    free(chunks->previous);
    chunks->previous = next;
    buf_add_text(out, next);
    for (size_t len = strlen(next); len < strlen(old); len++)
        buf_add_char(out, '*');
    return text_is_word(old, "*") &&
           (chunks->signature->is_asymmetric ? strlen(next) <= strlen(old)
                                             : strlen(next) == strlen(old));
}

/* `line` has no line end, and the chunk's data follow at `data`. Returns how many of those bytes it
 * has used, plus one; or MALFORMED, or INCOMPLETE. */
static long take_chunk(struct chunks *chunks, const char *line, const char *data, size_t available,
                       struct buf *out)
{
    size_t digits = strspn(line, "0123456789abcdefABCDEF");
    size_t size = digits && digits <= MAX_DIGITS ? strtoul(line, NULL, 16) : SIZE_MAX;
    if (size > CHUNKS_MAX_SIZE || !text_starts(line + digits, AFTER_SIZE))
        return MALFORMED;
    size_t whole = size ? size + strlen("\r\n") : 0;
    if (available < whole)
        return INCOMPLETE;
    AUTO_FREE char *of_nothing = signing_hash("", 0);
    AUTO_FREE char *of_data = signing_hash(data, size);
    AUTO_FREE char *hashes = text_format("%s\n%s", of_nothing, of_data);
    buf_add(out, line, digits + strlen(AFTER_SIZE));
    if (!add_signature(chunks, "PAYLOAD", hashes, line + digits + strlen(AFTER_SIZE), out) ||
        (size && memcmp(data + size, "\r\n", 2) != 0))
        return MALFORMED;
    buf_add_text(out, "\r\n");
    buf_add(out, data, whole);
    chunks->is_past_data = !size;
    return (long)whole + 1;
}

static bool take_trailer(struct chunks *chunks, const char *line, struct buf *out)
{
    if (!text_starts(line, BEFORE_LAST_SIGNATURE)) {
        buf_add_text(out, line);
        buf_printf(&chunks->trailers, "%s%s", line, *line ? "\n" : "");
        return chunks->trailers.len <= MAX_TRAILERS;
    }
    AUTO_FREE char *hash = signing_hash(buf_text(&chunks->trailers), chunks->trailers.len);
    buf_add_text(out, BEFORE_LAST_SIGNATURE);
    return add_signature(chunks, "TRAILER", hash, line + strlen(BEFORE_LAST_SIGNATURE), out);
}

/* Returns how many bytes it has used; or MALFORMED, or INCOMPLETE. */
static long take_next(struct chunks *chunks, const char *bytes, size_t len, struct buf *out)
{
    const char *end = memchr(bytes, '\n', len < MAX_LINE ? len : MAX_LINE);
    if (!end)
        return len < MAX_LINE ? INCOMPLETE : MALFORMED;
    size_t used = (size_t)(end + 1 - bytes), ending = used > 1 && end[-1] == '\r' ? 2 : 1;
    AUTO_FREE char *line = text_slice(bytes, used - ending);
    if (strlen(line) != used - ending)
        return MALFORMED;
    if (!chunks->is_past_data) {
        long taken = ending == 2 ? take_chunk(chunks, line, end + 1, len - used, out) : MALFORMED;
        return taken > 0 ? (long)used + taken - 1 : taken;
    }
    if (!take_trailer(chunks, line, out))
        return MALFORMED;
    buf_add(out, end + 1 - ending, ending);
    return (long)used;
}

bool chunks_sign(struct chunks *chunks, struct buf *out)
{
    struct buf *pending = &chunks->pending;
    size_t done = 0;
    long used;
    while ((used = take_next(chunks, buf_text(pending) + done, pending->len - done, out)) > 0)
        done += (size_t)used;
    buf_consume(pending, done);
    return used != MALFORMED;
}

bool chunks_are_complete(const struct chunks *chunks)
{
    return chunks->is_past_data && !chunks->pending.len;
}

void chunks_free(struct chunks *chunks)
{
    buf_free(&chunks->pending);
    buf_free(&chunks->trailers);
    free(chunks->previous);
    *chunks = (struct chunks){0};
}
