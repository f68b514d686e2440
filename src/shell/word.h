/* Reads one word as bash would, and refuses whatever bash would expand. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

struct word_reader {
    const char *at;
    const char *home;
    char *problem; /* allocated; reading stops once it is set */
};

struct word {
    struct buf text;
    bool quoted;        /* any part of it was */
    bool is_assignment; /* it starts with an unquoted NAME= */
};

/* Moves past any line continuations, and returns the character there. */
char word_peek(struct word_reader *reader);
/* Whether the reader is at white space, an operator or the end. */
bool word_at_boundary(struct word_reader *reader);
/* Reads up to the next boundary into a zeroed `word`, whose text the caller frees. */
void word_read(struct word_reader *reader, struct word *word);
/* Sets the problem to a refusal of shell syntax, which points to the script tool. */
void word_refuse(struct word_reader *reader, const char *construct);
