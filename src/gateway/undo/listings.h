/* A read for each object would double the requests of a sync. So once a run has changed several
 * objects of a bucket, one listing tells of the next thousand keys. It serves for some seconds, and
 * for each key only until the run changes that. */
#pragma once

#include "gateway/undo/state_reader.h"

/* Call once for each change of an object. Returns its entry in a listing, null if it does not
 * exist, or NULL if no listing says. A new reference. */
json_t *listings_find(struct state_reader *reader, const char *bucket, const char *key);
