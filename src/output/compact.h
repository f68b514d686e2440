/* Takes the indentation out of JSON, which is a third of what the CLI prints. */
#pragma once

#include <stddef.h>

/* A copy of the text in which each indented JSON object or list stands on one line. All else, and
 * every string and number, stays as it is. The copy ends after `max` bytes. */
char *compact_json_in(const char *text, size_t max);
