/* What became of the steps of an undo, in words. None of them holds a saved value. */
#pragma once

#include "base/json.h"

/* A step's "verdict" is one of these. One that is left has its reason in "left". */
#define STEP_PUT_BACK "put back"
#define STEP_WAS_BACK "as before"
#define STEP_WAS_UNDONE "undone earlier"
#define STEP_LEFT "left"

/* For the question, as a new list: what will not be put back, and what will differ. `makers` are
 * the tools that have a state of their own. */
json_t *tally_warnings(json_t *steps, const struct strv *makers);
/* For the result, allocated. It is safe for a terminal. */
char *tally_text(json_t *steps, const struct strv *makers, bool is_rehearsal);
size_t tally_count(const json_t *steps, const char *verdict);
