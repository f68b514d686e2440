/* A view is all that a question shows, as JSON. The gateway makes one for a request, and plan.h
 * one for a plan. Any text in it may come from a request, and so is never to be trusted.
 *
 *   title       what will happen, in a sentence
 *   kind        "change", "delete", "may-delete", "permission" or "secret"
 *   undo        whether it can be undone; and is_final, if it cannot or may not
 *   is_saved    undo will be able to put it back
 *   consequence   for a plan: the part of that which is particular to the request, if any
 *   warnings    sentences; a plan also has remarks, which are less urgent
 *   account, alias, region, profile, operation, endpoint, command     any may be missing
 *   sections    each has a title, perhaps a mark, and rows, items or both
 *   step        for a plan: the action, the target, perhaps a brief of that, and the other rows
 *
 * A row has a name, and either a value, or a mark with a value before, after or both. A mark is
 * "added", "changed" or "removed". Items are a long list of names, which view_group_items() turns
 * into groups, each with a name and its items. */
#pragma once

#include "base/json.h"

/* Adds who acts and where, from the facts of consent.h. */
void view_add_facts(json_t *view, const json_t *facts);
void view_group_items(json_t *view);
/* The view as plain ASCII that means the same if a client takes it for Markdown. If that would be
 * too long, it says at its top how much is left out. Allocated. */
char *view_text(const json_t *view);
/* Adds any text in that way. */
void view_add_safely(struct buf *out, const char *text);
