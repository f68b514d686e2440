/* The audit log and the journal as one record. The log has the reads, the refusals and each run's
 * end. The journal has each change, with all of its targets, also where the log has lost the run or
 * its end. So a run's changes are taken from the journal if that knows the run. */
#pragma once

#include "audit/log_reader.h"
#include "journal/journal.h"

/* Like log_reader_read(), with the journal's runs whose lines went to that log or to stderr. */
char *merge_read(struct journal *journal, struct log_reading *reading);
