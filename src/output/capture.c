#include "output/capture.h"

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"

enum { IN_MEMORY = 256 * KIB, BINARY_PREVIEW = 200, EXCERPT_HALF = 4000 };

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
        capture->broken = true;
    }
    return problem;
}

char *capture_add(struct capture *capture, const char *bytes, size_t len)
{
    if (capture->broken)
        return NULL;
    capture->total_bytes += len;
    cleaner_add(&capture->cleaner, bytes, len);
    if (capture->total_bytes > IN_MEMORY)
        return spill(capture, bytes, len);
    buf_add(&capture->early, bytes, len);
    return NULL;
}

char *capture_finish(struct capture *capture)
{
    struct cleaner *cleaner = &capture->cleaner;
    cleaner_finish(cleaner);
    capture->truncated = cleaner->overflowed || capture->broken;
    /* Pages of replacement characters tell a reader nothing. */
    if (cleaner->not_text > cleaner->chars / 8 && cleaner->text.len > BINARY_PREVIEW) {
        buf_truncate(&cleaner->text, utf8_floor(cleaner->text.data, BINARY_PREVIEW));
        capture->truncated = true;
    }
    if (capture->broken || !(capture->truncated || cleaner->not_text || cleaner->lost_a_line))
        return NULL;
    char *problem = spill(capture, "", 0);
    if (!problem) {
        capture->path = store_keep(capture->store, capture->file);
        capture->file = NULL;
    }
    return problem;
}

void capture_free(struct capture *capture)
{
    store_discard(capture->store, capture->file);
    buf_free(&capture->cleaner.text);
    buf_free(&capture->early);
    free(capture->path);
}

void excerpt_add(void *arg, const char *bytes, size_t len)
{
    struct excerpt *excerpt = arg;
    size_t room = EXCERPT_HALF - excerpt->head.len, first = len < room ? len : room;
    buf_add(&excerpt->head, bytes, first);
    buf_add(&excerpt->tail, bytes + first, len - first);
    if (excerpt->tail.len > EXCERPT_HALF) {
        excerpt->skipped += excerpt->tail.len - EXCERPT_HALF;
        buf_consume(&excerpt->tail, excerpt->tail.len - EXCERPT_HALF);
    }
}

char *excerpt_text(const struct excerpt *excerpt)
{
    struct cleaner cleaner = {.max_chars = SIZE_MAX};
    cleaner_add(&cleaner, excerpt->head.data, excerpt->head.len);
    if (excerpt->skipped) {
        AUTO_BUF gap = {0};
        buf_printf(&gap, "\n... (%llu bytes left out) ...\n", (unsigned long long)excerpt->skipped);
        cleaner_add(&cleaner, gap.data, gap.len);
    }
    cleaner_add(&cleaner, excerpt->tail.data, excerpt->tail.len);
    cleaner_finish(&cleaner);
    char *text = text_trimmed(buf_text(&cleaner.text));
    buf_free(&cleaner.text);
    return text;
}

void excerpt_free(struct excerpt *excerpt)
{
    buf_free(&excerpt->head);
    buf_free(&excerpt->tail);
}
