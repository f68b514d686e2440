/* What undo reads in the journal, and what it notes there. Things are those of
 * gateway/undo/things.h. A function with a `problem` sets that to an allocated message or NULL, and
 * returns a new reference. The others return such a message. */
#pragma once

#include "journal/journal.h"

/* The `undone_by` of a thing that an undo has found as before. */
#define SAVED_BY_NO_UNDO "none"

/* The changes of a call that may have taken effect, oldest first. Each has its id, facts, targets,
 * outcome, why_final, made_by, may_move_data and "things". A thing also has its "id", and
 * "undone_by" if it has been put back, but lacks its contents. */
json_t *saved_changes(struct journal *journal, const char *call, char **problem);
/* The "contents" of the thing with this id, or NULL. */
json_t *saved_contents(struct journal *journal, json_int_t thing, char **problem);
/* The "id" and "why_final" of each thing with this name that a change after `change` has taken
 * away, for good or but for a copy. Those of an undo do not count. */
json_t *saved_losses(struct journal *journal, const char *name, json_int_t change, char **problem);
/* The "call", "key" and "after" of the latest copy of the thing with this name, unless the thing
 * was changed between that and `change`; or NULL. */
json_t *saved_copy_of(struct journal *journal, const char *name, json_int_t change, char **problem);
/* The "id" and the "after" of the last thing that was saved under `name` before the thing whose id
 * is `thing`. NULL if there is none. */
json_t *saved_previous(struct journal *journal, const char *name, json_int_t thing, char **problem);

/* Notes that the call `undo` is at work on the call `target`, or has reached its end. */
char *saved_note_undo(struct journal *journal, const char *undo, const char *target,
                      bool is_finished);
/* Notes that `undo` has put back the things with these ids, all of which have this name. */
char *saved_note_undone(struct journal *journal, const char *undo, const json_t *ids,
                        const char *name, bool was_back);
/* What is put back can get a new version, by which the change before it has to know it now. */
char *saved_replace_after(struct journal *journal, json_int_t thing, json_t *after);
/* Whether a later change has touched the same thing. False if that cannot be read. */
bool saved_has_later(struct journal *journal, const char *name, json_int_t thing);
