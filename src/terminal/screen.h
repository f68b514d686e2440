/* What a program's output has done to the user's terminal: enough to show a question there as plain
 * text, and then to give the terminal back as it was. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

/* A zeroed struct stands for a terminal on which nothing has been printed. */
struct screen {
    /* The program has printed more than text, colours, cursor moves and well-known modes. So it may
     * have had the terminal type something, or have changed how text looks in any way. */
    bool is_in_doubt;
    bool is_in_a_line; /* its last character did not end one */
    uint64_t bytes;    /* all that it has printed */

    bool has_sequences, has_key_flags;
    uint32_t changed_modes; /* a bit for each in the table of screen.c */
    struct buf unfinished;  /* the start of a control sequence */
};

void screen_note(struct screen *screen, const char *bytes, size_t len);
/* For output that may reach the terminal in another order than it was printed in, as through a
 * pipe. Two harmless pieces can then make any sequence. */
void screen_note_unordered(struct screen *screen, const char *bytes, size_t len);
/* Adds what makes the terminal show text as it is, on a new line with nothing below it. */
void screen_take(const struct screen *screen, struct buf *out);
/* Adds what puts the program's modes back after that. Returns whether it also has to draw again. */
bool screen_give_back(const struct screen *screen, struct buf *out);
void screen_free(struct screen *screen);
