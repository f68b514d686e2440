/* Version 1 of the journal, which `PRAGMA user_version` names. Times are as in the audit log. */

/* A run of the audit log that has sent a change. `log` is where its lines went. */
"CREATE TABLE runs(number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, call TEXT NOT NULL,"
"  time TEXT NOT NULL, tool TEXT NOT NULL, argv JSON_TEXT, profile TEXT, log TEXT);"
"CREATE INDEX runs_by_call ON runs(call);"
"CREATE INDEX runs_by_time ON runs(time);"

/* One request. `facts`, `failure` and `targets` are objects with members of an entry in the audit
 * log. `outcome` is as in changes.h. `why_final` says what undo cannot put back, if anything. */
"CREATE TABLE changes(id INTEGER PRIMARY KEY, run INTEGER NOT NULL, time TEXT NOT NULL,"
"  account TEXT, facts JSON_TEXT NOT NULL, failure JSON_TEXT, outcome TEXT NOT NULL,"
"  why_final TEXT, made_by TEXT, may_move_data INTEGER, targets JSON_TEXT NOT NULL);"
"CREATE INDEX changes_by_run ON changes(run);"

/* A thing that a change touches, as gateway/undo/things.h describes it. Only these rows hold saved
 * values. Each state is a list of one value, or NULL if it is not known. */
"CREATE TABLE things(id INTEGER PRIMARY KEY, change INTEGER NOT NULL, time TEXT NOT NULL,"
"  name TEXT NOT NULL, title TEXT NOT NULL, why_final TEXT, undone_by TEXT, source TEXT,"
"  copy_from JSON_TEXT, size INTEGER NOT NULL,"
"  details JSON_TEXT NOT NULL, after JSON_TEXT, before JSON_TEXT, contents JSON_TEXT);"
"CREATE INDEX things_by_change ON things(change);"
"CREATE INDEX things_by_name ON things(name);"
"CREATE INDEX things_by_source ON things(source) WHERE source IS NOT NULL;"
"CREATE TABLE totals(saved_bytes INTEGER NOT NULL);"
"INSERT INTO totals VALUES(0);"
"CREATE TRIGGER thing_added AFTER INSERT ON things BEGIN"
"  UPDATE totals SET saved_bytes = saved_bytes + new.size; END;"
"CREATE TRIGGER thing_removed AFTER DELETE ON things BEGIN"
"  UPDATE totals SET saved_bytes = saved_bytes - old.size; END;"

/* A call that undoes another. It `is_finished` unless it was interrupted. */
"CREATE TABLE undos(call TEXT PRIMARY KEY, time TEXT NOT NULL, target TEXT NOT NULL,"
"  is_finished INTEGER NOT NULL);"

"PRAGMA user_version = 1;"
