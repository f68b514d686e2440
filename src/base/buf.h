/* The one growing string. A zeroed struct is empty; the bytes are always followed by a NUL. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

struct buf {
    char *data; /* NULL until something is added: read it through buf_text() */
    size_t len;
    size_t capacity;
};

void buf_add(struct buf *buf, const void *bytes, size_t len);
void buf_add_char(struct buf *buf, char c);
void buf_add_text(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buf_vprintf(struct buf *buf, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));
/* Makes room for `len` more bytes, and returns where they go. buf_extend() then adds those that
 * were filled in, which may be none. */
char *buf_reserve(struct buf *buf, size_t len);
void buf_extend(struct buf *buf, size_t len);
/* Adds `separator` unless the buffer is empty. */
void buf_separate(struct buf *buf, const char *separator);
/* Adds a line of its own, with no white space at its end. An empty one is passed over. */
void buf_add_line(struct buf *buf, const char *line);
/* Keeps at most the first `len` bytes. */
void buf_truncate(struct buf *buf, size_t len);
/* Removes the first `len` bytes. */
void buf_consume(struct buf *buf, size_t len);
/* Removes white space from the end. */
void buf_trim_end(struct buf *buf);

/* Never NULL. Valid until the buffer changes. */
const char *buf_text(const struct buf *buf);
/* Hands the text to the caller and leaves the buffer empty. */
char *buf_take(struct buf *buf);
void buf_free(struct buf *buf);
#define AUTO_BUF __attribute__((cleanup(buf_free))) struct buf
