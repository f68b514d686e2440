/* A command's standard error, in bounded memory: its start and its end. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* A zeroed struct is empty. */
struct excerpt {
    struct buf head, tail;
    uint64_t skipped;
};

/* A pipe_reader_fn. */
void excerpt_add(void *excerpt, const char *bytes, size_t len);
/* Clean text with no white space at its end, allocated. */
char *excerpt_text(const struct excerpt *excerpt);
void excerpt_free(struct excerpt *excerpt);
