/* The CLI's documentation, in HTML or reStructuredText, as plain text. Results are allocated. */
#pragma once

#include <stddef.h>

/* A line for each paragraph and list item. */
char *markup_text(const char *markup);
/* One line: as many whole sentences as fit in `max` bytes, or else the first one cut short. Notes
 * and warnings are passed over, unless there is nothing else. */
char *markup_brief(const char *markup, size_t max);
/* Only the first sentence of that. */
char *markup_sentence(const char *markup, size_t max);
