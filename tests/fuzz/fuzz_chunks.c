/* An upload in signed chunks. It keeps its length, and comes out the same however it is cut up. */
#include "small_table.h"

#include "gateway/chunks.h"

static bool sign_in_pieces(const char *data, size_t size, size_t piece, struct buf *out)
{
    struct signature seed = {
        .region = "r", .service = "s3", .time = "20260101T000000Z", .value = "0"};
    struct chunks chunks = {&seed, "secret"};
    bool is_valid = true;
    for (size_t at = 0; is_valid && at < size; at += piece) {
        buf_add(&chunks.pending, data + at, size - at < piece ? size - at : piece);
        is_valid = chunks_sign(&chunks, out);
    }
    require(!is_valid || out->len + chunks.pending.len == size);
    bool is_complete = is_valid && chunks_are_complete(&chunks);
    chunks_free(&chunks);
    return is_complete;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    small_table(); /* it loads OpenSSL */
    AUTO_BUF whole = {0};
    AUTO_BUF in_pieces = {0};
    bool is_complete = sign_in_pieces(data, size, size, &whole);
    require(is_complete == sign_in_pieces(data, size, 7, &in_pieces));
    require(!is_complete || memcmp(buf_text(&whole), buf_text(&in_pieces), size) == 0);
    return 0;
}
