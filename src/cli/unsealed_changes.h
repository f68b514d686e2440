/* An unsealed CLI sends its own requests, so the server writes them to the journal, by the plugin's
 * word. Nothing is saved for undo. */
#pragma once

#include "journal/journal.h"

/* The owner sets the first two, and zeroes the rest. */
struct unsealed_changes {
    struct journal *journal; /* NULL if it is off */
    json_t *run;             /* as from audit_describe(); it stays the owner's */
    json_t *ids; /* in the journal, by the plugin's "number" for each that is under way */
};

/* Both take a report as audit/operations.h describes it, with that number. The first returns NULL,
 * or an allocated reason why the request must not be sent. */
char *unsealed_changes_begin(struct unsealed_changes *changes, json_t *report);
void unsealed_changes_end(struct unsealed_changes *changes, json_t *report);
void unsealed_changes_free(struct unsealed_changes *changes);
