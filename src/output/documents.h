/* Finds the JSON objects and lists in a text that may hold other lines too. A document fills
 * whole lines: one, unless its bracket stands alone there, as in what the CLI prints. */
#pragma once

#include "base/json_scan.h"

/* Start with `rest` as the whole text. */
struct documents {
    struct json_slice rest;
    int false_starts;
};

/* Whether one of the text's lines starts with a bracket. */
bool documents_may_be_in(const char *text);
bool documents_next(struct documents *documents, struct json_slice *document);
