#include "output/capture.h"

#include <string.h>

#include "base/mem.h"
#include "base/strv.h"
#include "base/text.h"
#include "base/utf8.h"

/* Redrawn lines can take any number of bytes and never fill the window, so one filling reads only
 * MAX_REFILL of them. */
enum { CHUNK = 64 * KIB, MAX_REFILL = 16 * MIB, TAIL = 512, MAX_LAST_LINE = 200 };

static char *spill(struct capture *capture, const char *bytes, size_t len)
{
    char *problem = NULL;
    if (!capture->file)
        problem =
            store_write(capture->store, &capture->file, capture->early.data, capture->early.len);
    buf_free(&capture->early);
    if (!problem)
        problem = store_write(capture->store, &capture->file, bytes, len);
    if (problem) {
        /* Remove the partial file: it is useless, and the disk may be full. */
        store_discard(capture->store, capture->file);
        capture->file = NULL;
        capture->is_broken = true;
    }
    return problem;
}

static void note_tail(struct buf *tail, const char *bytes, size_t len)
{
    size_t skipped = len > TAIL ? len - TAIL : 0;
    buf_add(tail, bytes + skipped, len - skipped);
    buf_consume(tail, tail->len > TAIL ? tail->len - TAIL : 0);
}

char *capture_add(struct capture *capture, const char *bytes, size_t len)
{
    if (capture->is_broken)
        return NULL;
    if (capture_is_caught_up(capture))
        capture->cleaned_bytes += cleaner_add(&capture->window, bytes, len);
    capture->total_bytes += len;
    note_tail(&capture->tail, bytes, len);
    if (capture->total_bytes > capture->in_memory)
        return spill(capture, bytes, len);
    buf_add(&capture->early, bytes, len);
    return NULL;
}

bool capture_is_caught_up(const struct capture *capture)
{
    return capture->cleaned_bytes == capture->total_bytes && !capture->is_broken;
}

/* Adds up to `max` of the bytes, and returns whether it could. */
static bool read_from(const struct capture *capture, uint64_t offset, size_t max, struct buf *out)
{
    uint64_t left = capture->total_bytes - offset;
    size_t len = left < max ? (size_t)left : max;
    if (capture->file)
        return store_read(capture->file, offset, len, out);
    if (!capture->is_broken)
        buf_add(out, buf_text(&capture->early) + offset, len);
    return !capture->is_broken;
}

void capture_advance(struct capture *capture, size_t len)
{
    cleaner_drop(&capture->window, len);
    uint64_t limit = capture->cleaned_bytes + MAX_REFILL;
    while (capture->cleaned_bytes < limit && !capture_is_caught_up(capture) &&
           !cleaner_is_full(&capture->window)) {
        AUTO_BUF chunk = {0};
        if (!read_from(capture, capture->cleaned_bytes, CHUNK, &chunk))
            return;
        capture->cleaned_bytes += cleaner_add(&capture->window, chunk.data, chunk.len);
    }
}

/* Adds the bytes from `offset` on to the text, and takes it if they are text too. */
static char *take_with_bytes(const struct capture *capture, uint64_t offset, size_t max,
                             struct buf *text)
{
    bool is_text = text->len + capture->total_bytes - offset <= max &&
                   read_from(capture, offset, max, text) && strlen(buf_text(text)) == text->len;
    return is_text ? buf_take(text) : NULL;
}

char *capture_all(const struct capture *capture, size_t max)
{
    AUTO_BUF all = {0};
    return take_with_bytes(capture, 0, max, &all);
}

char *capture_rest(const struct capture *capture, size_t max)
{
    const struct cleaner *window = &capture->window;
    AUTO_BUF rest = {0};
    buf_add(&rest, window->text.data, window->text.len);
    buf_add(&rest, window->partial, window->partial_len);
    return take_with_bytes(capture, capture->cleaned_bytes, max, &rest);
}

char *capture_last_line(const struct capture *capture)
{
    struct cleaner cleaner = {.max_chars = SIZE_MAX};
    cleaner_add(&cleaner, capture->tail.data, capture->tail.len);
    AUTO_BUF text = cleaner.text;
    AUTO_STRV lines = strv_split(text.data, "\r\n");
    const char *line = strv_at(&lines, lines.count - 1);
    return *line && !strstr(line, UTF8_REPLACEMENT) ? utf8_abridge(line, MAX_LAST_LINE) : NULL;
}

char *capture_keep(struct capture *capture, char **problem)
{
    *problem = spill(capture, "", 0);
    struct store_file *file = capture->file;
    capture->file = NULL;
    return file ? store_keep(capture->store, file, problem) : NULL;
}

void capture_free(struct capture *capture)
{
    store_discard(capture->store, capture->file);
    buf_free(&capture->window.text);
    buf_free(&capture->early);
    buf_free(&capture->tail);
}
