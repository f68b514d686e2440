#include "output/shown.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "output/budget.h"
#include "output/compact.h"
#include "output/documents.h"
#include "output/outline.h"

/* Longer JSON is neither made compact nor outlined: the server would stand still meanwhile. */
enum { MAX_JSON = 32 * MIB, BINARY_PREVIEW = 200, LONGEST_CHARACTER = 4 };

/* Pages of replacement characters tell a reader nothing. */
static bool is_binary(const struct cleaner *window)
{
    return window->not_text > (window->dropped_chars + window->chars) / 8 &&
           window->text.len > BINARY_PREVIEW;
}

/* How many bytes of the text keep to both limits. */
static size_t length_that_fits(const char *text, size_t max_chars, size_t max_bytes)
{
    size_t by_chars = utf8_length_of(text, max_chars);
    size_t by_bytes = max_bytes == SIZE_MAX ? by_chars : budget_fit(text, max_bytes);
    return by_chars < by_bytes ? by_chars : by_bytes;
}

static size_t in_whole_lines(const char *text, size_t len)
{
    size_t lines = len;
    while (lines && text[lines - 1] != '\n')
        lines--;
    return lines ? lines : len;
}

char *shown_so_far(struct capture *capture, struct shown_rules rules, enum shown_backlog *backlog)
{
    const struct cleaner *window = &capture->window;
    if (is_binary(window)) {
        *backlog = BACKLOG_BINARY;
        return text_copy("");
    }
    const char *text = buf_text(&window->text);
    size_t len = cleaner_settled_length(window);
    size_t fits = length_that_fits(text, window->max_chars, rules.max_bytes);
    *backlog = fits < len || !capture_is_caught_up(capture) ? BACKLOG_TEXT : BACKLOG_NONE;
    if (fits < len)
        len = in_whole_lines(text, fits);
    AUTO_FREE char *part = text_slice(text, len);
    capture_advance(capture, len);
    return rules.compacts_json ? compact_json_in(part, SIZE_MAX) : text_copy(part);
}

static unsigned losses_in(const struct cleaner *cleaner)
{
    return (cleaner->dropped_chars ? SHOWN_IN_PARTS : 0U) |
           (cleaner->not_text ? SHOWN_NOT_TEXT : 0U);
}

/* Takes over the text. */
static void set_text(struct shown *shown, char *text, bool is_all, size_t max_chars,
                     size_t max_bytes)
{
    size_t fits = length_that_fits(text, max_chars, max_bytes);
    shown->losses &= ~(unsigned)SHOWN_CUT;
    shown->losses |= !is_all || text[fits] ? SHOWN_CUT : 0U;
    text[fits] = '\0';
    free(shown->text);
    shown->text = text;
}

static void try_compact(const struct capture *capture, size_t max_bytes, struct shown *shown)
{
    size_t max_chars = capture->window.max_chars, enough = (max_chars + 1) * LONGEST_CHARACTER;
    AUTO_FREE char *rest = capture_rest(capture, MAX_JSON);
    if (!rest)
        return;
    AUTO_FREE char *compact = compact_json_in(rest, enough);
    size_t len = strlen(compact);
    if (strncmp(compact, rest, len) == 0)
        return;
    struct cleaner cleaner = {.max_chars = max_chars};
    cleaner_add(&cleaner, compact, len);
    cleaner_finish(&cleaner);
    shown->losses |= SHOWN_COMPACTED | losses_in(&cleaner);
    set_text(shown, buf_take(&cleaner.text), len < enough, max_chars, max_bytes);
}

/* It describes the file, so it also covers the parts that were given before. */
static void try_outline(const struct capture *capture, size_t max_bytes, struct shown *shown)
{
    AUTO_FREE char *all = capture_all(capture, MAX_JSON);
    shown->outline = all ? outline_of(all) : NULL;
    if (shown->outline && max_bytes != SIZE_MAX) {
        size_t used = budget_cost(shown->outline);
        shown->text[budget_fit(shown->text, max_bytes > used ? max_bytes - used : 0)] = '\0';
    }
}

char *shown_at_end(struct capture *capture, struct shown_rules rules, struct shown *shown)
{
    struct cleaner *window = &capture->window;
    bool is_all = capture_is_caught_up(capture);
    if (is_all)
        cleaner_finish(window);
    const char *text = buf_text(&window->text);
    *shown = (struct shown){
        .total_bytes = capture->total_bytes,
        .losses = losses_in(window),
        .lines_before = window->dropped_lines,
    };
    if (is_binary(window)) {
        set_text(shown, text_slice(text, utf8_floor(text, BINARY_PREVIEW)), false,
                 window->max_chars, rules.max_bytes);
    } else {
        set_text(shown, rules.compacts_json ? compact_json_in(text, SIZE_MAX) : text_copy(text),
                 is_all && !cleaner_is_full(window), window->max_chars, rules.max_bytes);
        bool may_be_json = documents_may_be_in(text);
        if (shown->losses & SHOWN_CUT && may_be_json)
            try_compact(capture, rules.max_bytes, shown);
        if (shown->losses & SHOWN_CUT && (may_be_json || shown->losses & SHOWN_IN_PARTS))
            try_outline(capture, rules.max_bytes, shown);
    }
    char *problem = NULL;
    if (shown->losses && !capture->is_broken)
        shown->path = capture_keep(capture, &problem);
    return problem;
}

void shown_free(struct shown *shown)
{
    free(shown->text);
    free(shown->outline);
    free(shown->path);
}
