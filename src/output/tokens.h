/* Estimates how many tokens a text costs a language model, once it is written as a JSON string.
 * Texts are valid UTF-8. */
#pragma once

#include <stddef.h>

size_t tokens_estimate(const char *text);
/* The length in bytes of the longest start of the text that costs at most `max`. */
size_t tokens_that_fit(const char *text, size_t max);
/* A copy that costs about `max` at most, which lacks its middle if need be. */
char *tokens_abridge(const char *text, size_t max);
