/* A call's standard output, in bounded memory.
 *
 * Every byte is kept: in memory at first, and then in a file. The window holds the part that is to
 * be shown next, as clean text. It fills as the bytes come, and moves on when text is taken. */
#pragma once

#include "output/cleaner.h"
#include "output/store.h"

/* Start with a zeroed struct, and set `store`, `in_memory` and `window.max_chars`. */
struct capture {
    struct store *store;
    size_t in_memory; /* the most bytes that do without a file */
    struct cleaner window;

    uint64_t total_bytes;
    uint64_t cleaned_bytes; /* how many have gone into the window */
    bool is_broken;         /* the bytes could not be kept, so there is only the window */
    struct buf early;       /* the bytes so far, until there is a file */
    struct store_file *file;
    struct buf tail; /* the last few bytes */
};

/* Returns NULL, or an allocated message once the bytes cannot be kept. */
char *capture_add(struct capture *capture, const char *bytes, size_t len);
/* Whether the window has all that is left. */
bool capture_is_caught_up(const struct capture *capture);
/* Removes the first `len` bytes of the window's text, and fills it again. */
void capture_advance(struct capture *capture, size_t len);
/* All the bytes, allocated. NULL if they are more than `max`, cannot be read, or hold a NUL. */
char *capture_all(const struct capture *capture, size_t max);
/* The same for the window's text and the bytes that follow it. */
char *capture_rest(const struct capture *capture, size_t max);
/* The last line that has any text, allocated and short; or NULL. */
char *capture_last_line(const struct capture *capture);
/* Leaves all the bytes in a file for later calls, and returns its allocated path; or NULL and an
 * allocated `*problem`. Nothing can be added or read afterwards. */
char *capture_keep(struct capture *capture, char **problem);
void capture_free(struct capture *capture);
