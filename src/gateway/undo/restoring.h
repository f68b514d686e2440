/* The request that puts one thing back. It is an object with an "operation" and its "parameters".
 * Each function returns a new reference. */
#pragma once

#include "gateway/undo/state_reader.h"

/* From the state `now` to the thing's `before`. NULL with the reader's problem. */
json_t *restoring_request_for(struct state_reader *reader, const struct thing_kind *kind,
                              json_t *thing, json_t *now);
/* What a thing that is to be removed has come to hold, as the reader's problem. True if nothing. */
bool restoring_finds_it_empty(struct state_reader *reader, const struct thing_kind *kind,
                              json_t *thing, json_t *now);

/* For a kind's own code. The scope has the thing's key, its state before, and its contents. */
json_t *restoring_scope(json_t *thing);
/* `request` is as `put` in struct thing_kind. */
json_t *restoring_request(struct state_reader *reader, const char *request, json_t *scope);
