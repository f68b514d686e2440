/* One list of an entry in the audit log, in bounded memory: the first ARNs in full, and what the
 * others have in common. An item may also be "ACTION" or "ACTION ARN". */
#pragma once

#include "base/json.h"

enum { ARN_TALLY_MAX_LISTED = 20 };

/* Changes the number under `key`, and removes it if it falls to nothing. */
void arn_tally_add_to(json_t *counts, const char *key, json_int_t change);

/* A new, empty tally. */
json_t *arn_tally_new(void);
/* `change` is 1, or -1 to take an item back. One that a pattern has swallowed stays covered. */
void arn_tally_count(json_t *tally, const char *item, json_int_t change);

struct arn_tally_room {
    size_t items;  /* in each of the two lists; `others` may always have one for each action */
    size_t length; /* of an ARN */
};

/* Adds items to `listed`, and to `others` items and patterns that cover the rest. Returns how many
 * times those were counted. */
json_int_t arn_tally_describe(const json_t *tally, struct arn_tally_room room, struct strv *listed,
                              struct strv *others);
