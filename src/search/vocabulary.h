/* General knowledge of how people talk about AWS. No entry is about one command or one query. */
#pragma once

#include <stdbool.h>

/* AWS's own words for a lower-case word or phrase, separated by commas, the likeliest first.
 * NULL if it has no entry, and empty if the entry gives none. For things, plurals and -ing and -ed
 * forms are understood. */
const char *vocabulary_action(const char *phrase);
const char *vocabulary_thing(const char *phrase);
bool vocabulary_is_filler(const char *word);
/* Whether a lower-case word, or the last of a phrase, looks like a plural. */
bool vocabulary_is_plural(const char *phrase);
/* Whether a command with this verb only looks, and changes nothing. */
bool vocabulary_verb_reads(const char *verb);
