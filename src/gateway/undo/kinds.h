/* The table of the kinds of things that undo knows. Its rows are in things.inc. */
#pragma once

#include "gateway/undo/things.h"

/* All kinds, the last of which is empty. */
const struct thing_kind *kinds_all(void);
/* NULL if this release has no such kind. */
const struct thing_kind *kinds_of(const json_t *thing);
