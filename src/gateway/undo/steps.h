/* The steps of an undo, from the changes of a call as journal/saved.h gives them.
 *
 * All changes to one thing make one step, from its first state to its last, so that no state in
 * between is ever put back. They stay apart if someone else changed the thing between them. */
#pragma once

#include "base/json.h"

/* A new list, with the last change first. A step is a thing (things.h) with the "ids" of all that
 * it stands for, its first "change", and "may_move_data". For what a change did beyond its things,
 * it has only a "title", "why_final" and "may_move_data". */
json_t *steps_of(json_t *changes);
