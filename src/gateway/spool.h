/* A request's whole body: in memory while it is small, and beyond that in a file with no name. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/mem.h"

enum { SPOOL_IN_MEMORY = 256 * KIB, SPOOL_MAX = 256 * MIB };

/* Start with SPOOL_EMPTY. `bytes` and `len` are for others to read, after spool_finish(). */
struct spool {
    const char *bytes;
    size_t len;
    struct buf recent; /* what is not in the file yet; the caller adds to it */
    int file;
};
#define SPOOL_EMPTY ((struct spool){.file = -1})

/* Moves `recent` to a file in `folder`, if it has grown large. False and errno on failure, with
 * EFBIG beyond SPOOL_MAX. */
bool spool_settle(struct spool *spool, const char *folder);
/* Call after the last bytes. False and errno on failure. */
bool spool_finish(struct spool *spool);
void spool_free(struct spool *spool);
