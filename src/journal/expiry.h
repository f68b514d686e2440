/* Entries last 90 days. Saved states last 7 days, and the oldest go once there are 1 GiB of them.
 * Call these in a transaction that writes. */
#pragma once

#include "journal/journal.h"

/* Returns whether any saved state was removed. */
bool expiry_by_age(struct journal *journal);
void expiry_by_size(struct journal *journal);
