/* Checking, cutting and repairing UTF-8. Whatever returns `char *` allocates it for the caller. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buf.h"

#define UTF8_REPLACEMENT "\xEF\xBF\xBD"
#define UTF8_BOM "\xEF\xBB\xBF"

/* The length of the character at `bytes`: 0 if it is invalid, -1 if `len` ends within it. */
int utf8_measure(const char *bytes, size_t len);
/* Whether it is one of a character's later bytes. */
bool utf8_is_continuation(char byte);
/* How many bytes the first `chars` characters of the valid `text` take, or all if it has fewer. */
size_t utf8_length_of(const char *text, size_t chars);
bool utf8_is_valid(const char *text);
/* A copy in which U+FFFD stands for each invalid byte. */
char *utf8_repair(const char *text);
/* The largest length up to `len` that does not cut a character of the valid `text`. */
size_t utf8_floor(const char *text, size_t len);
/* Adds the text with an escape for each character that could act on a terminal, break the line, or
 * reorder or hide what stands round it. */
void utf8_add_visibly(struct buf *out, const char *text);
/* A repaired copy of at most about `max` bytes, which ends in "..." if it was cut. */
char *utf8_abridge(const char *text, size_t max);
