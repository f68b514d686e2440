/* Removes what the journal may no longer keep. Entries last 90 days. Saved states last 7 days, and
 * the oldest go once there are 1 GiB of them. */
#pragma once

#include "journal/journal.h"

/* Runs in a transaction of its own, and returns as journal_end() does. */
char *expiry_by_age(struct journal *journal);
/* Call it inside a transaction that writes. */
void expiry_by_size(struct journal *journal);
