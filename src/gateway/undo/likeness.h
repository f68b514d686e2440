/* Whether two states are the same, though AWS writes one in its own way. What is in doubt counts as
 * different, so that undo leaves the thing alone. Either state may be NULL, which is like none. */
#pragma once

#include "gateway/undo/things.h"

/* Whether `now` is the state that a change has left. */
bool likeness_is_as_left(const struct thing_kind *kind, json_t *left, json_t *now);
/* Whether `now` is the earlier state again, if perhaps as a new version. */
bool likeness_is_back(const struct thing_kind *kind, json_t *before, json_t *now);
/* Whether putting `before` in place of `now` would change nothing at all. */
bool likeness_is_untouched(const struct thing_kind *kind, json_t *before, json_t *now);
/* The members that `like` has, with null for one that the state lacks. A new reference. */
json_t *likeness_members(json_t *state, json_t *like);
/* The items in an order that depends only on themselves. A new reference. */
json_t *likeness_sorted(json_t *list);
