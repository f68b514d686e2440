/* General knowledge of how people talk about AWS. No entry is about one command or one query. */
#pragma once

#include <stdbool.h>

/* AWS's own words for a lower-case word or phrase, separated by commas, the likeliest first.
 * NULL if it has no entry. Plurals and -ing and -ed forms are understood. */
const char *vocabulary_action(const char *phrase);
const char *vocabulary_thing(const char *phrase);
bool vocabulary_is_filler(const char *word);
/* How likely a service is to be meant, up to 1. */
double vocabulary_service_weight(const char *service);
