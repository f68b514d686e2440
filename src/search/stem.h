/* Reduces the forms of an English word to one, so that "policies" finds "policy". The index and
 * the query both pass through here, so a stem need not be a word. */
#pragma once

/* The stems of the runs of letters and digits in `text`, in lower case, separated by spaces.
 * Allocated. It is empty if SQLite has no FTS5, in which case no index can be opened either. */
char *stem_text(const char *text);
/* Frees what stem_text() keeps between calls. A later call makes it again. */
void stem_release(void);
