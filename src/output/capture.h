/* A command's two outputs, in bounded memory. */
#pragma once

#include "output/cleaner.h"
#include "output/store.h"

/* Standard output: its start as clean text, and all of it in a file when the text is not the whole
 * story. Start with `store` and `cleaner.max_chars` set. */
struct capture {
    struct store *store;
    struct cleaner cleaner;
    uint64_t total_bytes;
    bool truncated; /* set by capture_finish() */
    char *path;     /* likewise, or NULL */

    struct buf early; /* the bytes so far, until there is a file */
    struct store_file *file;
    bool broken;
};

/* Both return NULL, or an allocated message once the bytes cannot be kept. */
char *capture_add(struct capture *capture, const char *bytes, size_t len);
char *capture_finish(struct capture *capture);
void capture_free(struct capture *capture);

/* Standard error: its start and its end. A zeroed struct is empty. */
struct excerpt {
    struct buf head, tail;
    uint64_t skipped;
};

/* A pipe_reader_fn. */
void excerpt_add(void *excerpt, const char *bytes, size_t len);
/* Clean text with no white space at its end, allocated. */
char *excerpt_text(const struct excerpt *excerpt);
void excerpt_free(struct excerpt *excerpt);
