/* Turns a stream of bytes into valid UTF-8 with no escape sequences. The CLI's progress lines give
 * way to what is drawn over them, and all other text stays. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

enum cleaner_escape { ESCAPE_NONE, ESCAPE_STARTED, ESCAPE_CONTROL };

/* Start with `{.max_chars = n}`, and free `text` when done. */
struct cleaner {
    size_t max_chars; /* it takes no more bytes while it holds more characters than this */

    struct buf text;
    size_t chars;
    size_t dropped_chars, dropped_lines;
    size_t not_text; /* invalid bytes and NULs, each shown as U+FFFD */

    size_t line_start, line_start_chars;
    bool after_return, redrawn;
    enum cleaner_escape escape;
    char partial[4];
    size_t partial_len;
};

/* Returns how many of the bytes it took. */
size_t cleaner_add(struct cleaner *cleaner, const char *bytes, size_t len);
bool cleaner_is_full(const struct cleaner *cleaner);
/* The length of the text without a last line that is being redrawn, unless that fills it. */
size_t cleaner_settled_length(const struct cleaner *cleaner);
/* Removes the first `len` bytes of the text, which makes room for more. */
void cleaner_drop(struct cleaner *cleaner, size_t len);
/* Call once, after the last bytes. */
void cleaner_finish(struct cleaner *cleaner);
