#include "base/buf.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/mem.h"

char *buf_reserve(struct buf *buf, size_t len)
{
    size_t needed = buf->len + len + 1;
    if (!buf->data || needed > buf->capacity) {
        buf->capacity = needed > 2 * buf->capacity ? needed + 32 : 2 * buf->capacity;
        buf->data = mem_resize(buf->data, buf->capacity, 1);
    }
    return buf->data + buf->len;
}

void buf_extend(struct buf *buf, size_t len)
{
    buf->len += len;
    buf->data[buf->len] = '\0';
}

void buf_add(struct buf *buf, const void *bytes, size_t len)
{
    char *end = buf_reserve(buf, len);
    if (len)
        memcpy(end, bytes, len);
    buf_extend(buf, len);
}

void buf_add_char(struct buf *buf, char c)
{
    buf_add(buf, &c, 1);
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    char *text = NULL;
    int len = vasprintf(&text, format, args);
    buf_add(buf, mem_check(len < 0 ? NULL : text), (size_t)len);
    free(text);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_separate(struct buf *buf, const char *separator)
{
    if (buf->len)
        buf_add_text(buf, separator);
}

void buf_add_line(struct buf *buf, const char *line)
{
    if (*line) {
        buf_separate(buf, "\n");
        buf_add_text(buf, line);
        buf_trim_end(buf);
    }
}

void buf_truncate(struct buf *buf, size_t len)
{
    if (len < buf->len) {
        buf->len = len;
        buf->data[len] = '\0';
    }
}

void buf_consume(struct buf *buf, size_t len)
{
    if (len >= buf->len) {
        buf_truncate(buf, 0);
    } else if (len) {
        buf->len -= len;
        memmove(buf->data, buf->data + len, buf->len + 1);
    }
}

void buf_trim_end(struct buf *buf)
{
    while (buf->len && isspace((unsigned char)buf->data[buf->len - 1]))
        buf_truncate(buf, buf->len - 1);
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : mem_alloc(1);
    *buf = (struct buf){0};
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
