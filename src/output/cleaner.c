#include "output/cleaner.h"

#include <string.h>

#include "base/text.h"
#include "base/utf8.h"

enum { ESC = 0x1B, BEL = 0x07, DEL = 0x7F };

static void put(struct cleaner *cleaner, const char *bytes, size_t len)
{
    buf_add(&cleaner->text, bytes, len);
    cleaner->chars++;
}

static void erase_last(struct cleaner *cleaner)
{
    if (cleaner->text.len == cleaner->line_start)
        return;
    size_t len = cleaner->text.len - 1;
    while (utf8_is_continuation(cleaner->text.data[len]))
        len--;
    buf_truncate(&cleaner->text, len);
    cleaner->chars--;
}

/* A redraw is padded with spaces to cover what was there. */
static void drop_padding(struct cleaner *cleaner)
{
    while (cleaner->redrawn && cleaner->text.len > cleaner->line_start &&
           cleaner->text.data[cleaner->text.len - 1] == ' ')
        erase_last(cleaner);
}

static bool is_progress(const struct cleaner *cleaner)
{
    return text_matches_one_of(buf_text(&cleaner->text) + cleaner->line_start,
                               WORDS("Completed [0-9]* with * file(s) remaining*",
                                     "*[0-9] / [0-9]*  ([0-9]*.[0-9][0-9]%)*"));
}

/* Help pages have X, backspace, X for a bold letter, and _ as the first for an underlined one. */
static void drop_overstruck(struct cleaner *cleaner, const char *bytes, size_t len)
{
    const char *end = buf_text(&cleaner->text) + cleaner->text.len;
    size_t room = cleaner->text.len - cleaner->line_start;
    if (room > 1 && end[-1] == '\b' &&
        (end[-2] == '_' || end[-2] == '+' ||
         (room > len && memcmp(end - 1 - len, bytes, len) == 0))) {
        erase_last(cleaner);
        erase_last(cleaner);
    }
}

static void put_visible(struct cleaner *cleaner, const char *bytes, size_t len)
{
    if (cleaner->after_return) {
        buf_truncate(&cleaner->text, cleaner->line_start);
        cleaner->chars = cleaner->line_start_chars;
        cleaner->redrawn = true;
    }
    cleaner->after_return = false;
    drop_overstruck(cleaner, bytes, len);
    put(cleaner, bytes, len);
}

static void put_not_text(struct cleaner *cleaner)
{
    cleaner->not_text++;
    put_visible(cleaner, UTF8_REPLACEMENT, strlen(UTF8_REPLACEMENT));
}

static void end_line(struct cleaner *cleaner, char end)
{
    drop_padding(cleaner);
    if (cleaner->after_return)
        put(cleaner, "\r", 1);
    put(cleaner, &end, 1);
    cleaner->after_return = cleaner->redrawn = false;
    cleaner->line_start = cleaner->text.len;
    cleaner->line_start_chars = cleaner->chars;
}

/* Returns whether the byte belonged to the sequence. None reaches past the end of its line. */
static bool continue_escape(struct cleaner *cleaner, unsigned char c)
{
    enum cleaner_escape state = cleaner->escape;
    cleaner->escape = ESCAPE_NONE;
    if (c < ' ' || c >= DEL)
        return false;
    if (state == ESCAPE_CONTROL)
        cleaner->escape = c < '@' ? ESCAPE_CONTROL : ESCAPE_NONE;
    else if (c == '[')
        cleaner->escape = ESCAPE_CONTROL;
    else if (c < '0')
        cleaner->escape = ESCAPE_STARTED;
    return true;
}

static void add_ascii(struct cleaner *cleaner, char c)
{
    if (c == '\r' && is_progress(cleaner))
        cleaner->after_return = true;
    else if (c == '\n' || c == '\r')
        end_line(cleaner, c);
    else if (c == ESC)
        cleaner->escape = ESCAPE_STARTED;
    else if (c == '\0')
        put_not_text(cleaner);
    else if (c != BEL)
        put_visible(cleaner, &c, 1);
}

static void add_byte(struct cleaner *cleaner, char c)
{
    if (cleaner->escape && continue_escape(cleaner, (unsigned char)c))
        return;
    cleaner->partial[cleaner->partial_len++] = c;
    size_t len = cleaner->partial_len;
    int size = utf8_measure(cleaner->partial, len);
    if (size < 0)
        return;
    cleaner->partial_len = 0;
    if (size == 1) {
        add_ascii(cleaner, c);
    } else if (size > 1) {
        put_visible(cleaner, cleaner->partial, len);
    } else {
        put_not_text(cleaner);
        if (len > 1)
            add_byte(cleaner, c); /* it broke one character and may start another */
    }
}

bool cleaner_is_full(const struct cleaner *cleaner)
{
    return cleaner->chars > cleaner->max_chars;
}

size_t cleaner_add(struct cleaner *cleaner, const char *bytes, size_t len)
{
    size_t taken = 0;
    while (taken < len && !cleaner_is_full(cleaner))
        add_byte(cleaner, bytes[taken++]);
    return taken;
}

size_t cleaner_settled_length(const struct cleaner *cleaner)
{
    bool may_change = (cleaner->after_return || cleaner->redrawn) && !cleaner_is_full(cleaner);
    return may_change ? cleaner->line_start : cleaner->text.len;
}

void cleaner_drop(struct cleaner *cleaner, size_t len)
{
    size_t chars = 0;
    for (size_t i = 0; i < len; i++) {
        chars += !utf8_is_continuation(cleaner->text.data[i]);
        cleaner->dropped_lines += cleaner->text.data[i] == '\n';
    }
    buf_consume(&cleaner->text, len);
    cleaner->chars -= chars;
    cleaner->dropped_chars += chars;
    bool keeps_line_start = len <= cleaner->line_start;
    cleaner->line_start = keeps_line_start ? cleaner->line_start - len : 0;
    cleaner->line_start_chars = keeps_line_start ? cleaner->line_start_chars - chars : 0;
}

void cleaner_finish(struct cleaner *cleaner)
{
    if (cleaner_is_full(cleaner))
        return;
    if (cleaner->partial_len)
        put_not_text(cleaner);
    drop_padding(cleaner);
}
