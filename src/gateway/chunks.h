/* An upload to S3 in which each chunk is signed, as the SDKs for .NET and Java send it:
 *
 *   SIZE;chunk-signature=SIGNATURE CRLF DATA CRLF     any number of these
 *   0;chunk-signature=SIGNATURE CRLF
 *   NAME:VALUE CRLF                                   perhaps trailers,
 *   x-amz-trailer-signature:SIGNATURE CRLF            and then their signature
 *   CRLF
 *
 * Each signature covers the one before it, starting with the request's. They are replaced by others
 * of the same length, so the request's length stays true. */
#pragma once

#include "gateway/signature.h"

enum { CHUNKS_MAX_SIZE = 16 * MIB };

/* Whether a request's X-Amz-Content-SHA256 announces such a body. False for NULL. */
bool chunks_are_signed(const char *payload);

/* The owner sets the first two, once the request has its real signature, and zeroes the rest. */
struct chunks {
    const struct signature *signature;
    const char *secret;
    struct buf pending; /* the owner adds the body's content here */
    char *previous;
    struct buf trailers;
    bool is_past_data;
};

/* Moves what is complete from `pending` to `out`, signed again. False if it is malformed, or a
 * chunk is over CHUNKS_MAX_SIZE. */
bool chunks_sign(struct chunks *chunks, struct buf *out);
/* Whether all that was added has been moved, and has ended with the last chunk. */
bool chunks_are_complete(const struct chunks *chunks);
void chunks_free(struct chunks *chunks);
