#include "terminal/screen.h"

#include <string.h>

#include "base/mem.h"
#include "base/strv.h"
#include "base/text.h"

enum { ENQUIRY = 0x05, SHIFT_OUT = 0x0E, ESCAPE = 0x1B, MAX_SEQUENCE = 64, OTHER_SCREENS = 3 };

/* The private modes that are put back to their usual state for a question. */
static const struct {
    const char *number;
    bool is_usually_on;
} modes[] = {
    {"1049"},     {"1047"},    {"47"},   /* the OTHER_SCREENS */
    {"25", true}, {"7", true},           /* a visible cursor, and wrapping */
    {"1"},        {"2004"},    {"1004"}, /* the form of arrow keys, of pastes and of the focus */
    {"1000"},     {"1002"},    {"1003"}, {"1006"}, /* the mouse */
    {"2026"},                                      /* drawing is put off */
};

/* Returns whether all of them are in the table. */
static bool note_modes(struct screen *screen, const char *list, bool is_on)
{
    AUTO_STRV numbers = strv_split(list, ";hl");
    size_t known = 0;
    STRV_FOREACH (number, &numbers) {
        for (size_t i = 0; i < COUNT_OF(modes); i++) {
            if (!text_equal(number, modes[i].number))
                continue;
            known++;
            screen->changed_modes &= ~(1U << i);
            screen->changed_modes |= (uint32_t)(is_on != modes[i].is_usually_on) << i;
        }
    }
    return known == numbers.count;
}

/* `text` follows ESC [, and has its final byte. Returns whether all its effects are known. */
static bool note_sequence(struct screen *screen, const char *text)
{
    const char *rest = text + (strchr("?>=", text[0]) != NULL);
    rest += strspn(rest, "0123456789;:");
    if (text[0] == '?')
        return text_is_one_of(rest, WORDS("h", "l")) && note_modes(screen, text + 1, *rest == 'h');
    if (strchr(">=", text[0])) {
        screen->has_key_flags |= text_equal(rest, "u");
        return false;
    }
    return strchr("mABCDGHJKP@", rest[0]) != NULL;
}

/* The high ones start a sequence in some terminals, as ESC does. In UTF-8 they are also parts of
 * letters. */
static const bool is_doubtful[UINT8_MAX + 1] = {
    [ESCAPE] = true, [ENQUIRY] = true, [SHIFT_OUT] = true, [0x90] = true,
    [0x98] = true,   [0x9A] = true,    [0x9B] = true,      [0x9C] = true,
    [0x9D] = true,   [0x9E] = true,    [0x9F] = true,
};

static void note_byte(struct screen *screen, unsigned char byte)
{
    struct buf *sequence = &screen->unfinished;
    bool is_expected = sequence->len == 1 ? byte == '[' : byte >= ' ' && byte <= '~';
    if (sequence->len && (!is_expected || sequence->len == MAX_SEQUENCE)) {
        screen->is_in_doubt = true;
        buf_truncate(sequence, 0);
    }
    if (!sequence->len && byte != ESCAPE) {
        screen->is_in_doubt |= is_doubtful[byte];
        screen->is_in_a_line = byte == '\r' ? screen->is_in_a_line : byte != '\n';
        return;
    }
    screen->has_sequences = true;
    buf_add_char(sequence, (char)byte);
    if (sequence->len > 2 && byte >= '@') {
        screen->is_in_doubt |= !note_sequence(screen, sequence->data + 2);
        buf_truncate(sequence, 0);
    }
}

void screen_note(struct screen *screen, const char *bytes, size_t len)
{
    screen->bytes += len;
    for (size_t i = 0; i < len; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte >= ' ' && byte <= '~' && !screen->unfinished.len)
            screen->is_in_a_line = true; /* most bytes, and so worth a short way */
        else
            note_byte(screen, byte);
    }
}

void screen_note_unordered(struct screen *screen, const char *bytes, size_t len)
{
    bool is_in_doubt = screen->is_in_doubt;
    for (size_t i = 0; i < len && !is_in_doubt; i++)
        is_in_doubt = is_doubtful[(unsigned char)bytes[i]];
    screen->is_in_doubt = is_in_doubt;
    screen->bytes += len;
}

static void set_modes(const struct screen *screen, bool as_usual, struct buf *out)
{
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (screen->changed_modes & 1U << i)
            buf_printf(out, "\033[?%s%c", modes[i].number,
                       modes[i].is_usually_on == as_usual ? 'h' : 'l');
}

void screen_take(const struct screen *screen, struct buf *out)
{
    /* Ends an open sequence or string, and printing in place of showing. Then come the usual
     * letters, overwriting, drawing and wrapping, and no margins, which would move the cursor. */
    bool has_sequences = screen->has_sequences || screen->is_in_doubt;
    if (screen->is_in_doubt || screen->unfinished.len)
        buf_add_text(out, "\030\033\\\033[4i"
                          "\033(B\017\033[4l\033[?2026l\033[?7h\0337\033[?69l\033[r\0338");
    set_modes(screen, true, out);
    if (screen->has_key_flags)
        buf_add_text(out, "\033[>0u");
    buf_printf(out, "%s%s%s", has_sequences ? "\033[m" : "", screen->is_in_a_line ? "\r\n" : "",
               has_sequences ? "\r\033[J" : "");
}

bool screen_give_back(const struct screen *screen, struct buf *out)
{
    if (screen->has_key_flags)
        buf_add_text(out, "\033[<u");
    set_modes(screen, false, out);
    return screen->is_in_doubt || screen->changed_modes & ((1U << OTHER_SCREENS) - 1);
}

void screen_free(struct screen *screen)
{
    buf_free(&screen->unfinished);
}
