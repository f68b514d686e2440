/* Measures and cuts a text by its cost: the bytes that it takes in a JSON string, and one more
 * wherever it is dense, since clients also limit tokens. Texts are valid UTF-8. */
#pragma once

#include "base/json.h"

size_t budget_cost(const char *text);
/* The cost of the value, written as one line. */
size_t budget_cost_of_json(const json_t *value);
/* The length of the longest start of the text that costs at most `max`. */
size_t budget_fit(const char *text, size_t max);
/* A copy that costs at most `max`, which is 60 or more. It lacks its middle if need be. */
char *budget_abridge(const char *text, size_t max);
