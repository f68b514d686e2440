/* The journal: a SQLite file with each change, and with what undo needs to put it back. Several
 * servers share it. schema.inc has the format, which later releases must keep or migrate.
 *
 *   changes.h   writes a change before it is sent, and its outcome afterwards
 *   saved.h     gives undo what a call has changed, and notes what was put back
 *   history.h   describes calls, with no saved value
 *   expiry.h    removes what is too old, or too much
 *   merge.h     joins the journal to the audit log, for `log` and `policy`
 *
 * Those files do their work between journal_begin() and journal_end(). Any thread may call them. */
#pragma once

#include <sqlite3.h>

#include "base/json.h"

#define JOURNAL_FILE "journal.sqlite"

struct journal;

/* The file is in `folder`, and is opened on first need. A wait for another process ends after
 * `patience_ms`. */
struct journal *journal_new(const char *folder, int patience_ms);
const char *journal_folder(const struct journal *journal);
bool journal_exists(const struct journal *journal);
/* Empties the write-ahead file, which still has the pages of what was deleted. Call it outside a
 * transaction. */
void journal_checkpoint(struct journal *journal);
/* Does nothing for NULL. */
void journal_free(struct journal *journal);

enum journal_use { JOURNAL_READ, JOURNAL_WRITE };

/* Starts a transaction. After a failure, here or in a statement, further statements do nothing. To
 * a reader, a file that does not exist is an empty journal. */
void journal_begin(struct journal *journal, enum journal_use use);
/* Commits, and returns NULL; or else returns an allocated message, and nothing has been written. */
char *journal_end(struct journal *journal);

/* `sql` is a literal. Each of these takes over `values`, a list or NULL. An object or a list among
 * them is stored as JSON, and so comes back from a column of the type JSON_TEXT. */

/* Returns the id of any row that it has inserted. */
json_int_t journal_run(struct journal *journal, const char *sql, json_t *values);
/* A new list with an object for each row, which lacks the columns that are NULL. */
json_t *journal_rows(struct journal *journal, const char *sql, json_t *values);
/* The first of those, or NULL. */
json_t *journal_row(struct journal *journal, const char *sql, json_t *values);
/* For rows that are too many for JSON: a statement to pass to journal_step(), or NULL. */
sqlite3_stmt *journal_select(struct journal *journal, const char *sql, json_t *values);
/* False after the last row. */
bool journal_step(struct journal *journal, sqlite3_stmt *statement);
