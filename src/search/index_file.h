/* The search index on disk: an SQLite file with one FTS5 table for each field of a command.
 * They hold stems. The commands are numbered from 0, and those of one service are adjacent. */
#pragma once

/* Part of the file's name. Raise it when the tables or what goes into them change. */
enum { INDEX_FORMAT = 4 };

enum index_field {
    FIELD_VERB,
    FIELD_NOUNS,
    FIELD_SERVICE,
    FIELD_KEYWORDS, /* from popular_commands.inc */
    FIELD_EXAMPLES, /* their titles */
    FIELD_SUMMARY,
    FIELD_BODY,
    FIELD_INPUTS,  /* the names and choices of the flags, and of what is nested in them */
    FIELD_OUTPUTS, /* likewise */
    FIELD_COUNT
};
extern const char *const index_tables[FIELD_COUNT];

/* A row's id in those tables is the command's number, followed by two digits in this base: its
 * prominence and its popularity. Ranking needs both for every hit, and so gets them
 * without a second look-up. */
enum { INDEX_ID_BASE = 16, INDEX_MAX_COMMANDS = 1000000 };

/* With the path after it, this argument makes the program call index_file_build(). */
#define INDEX_COMMAND "--internal-build-index"

/* Builds the file from the plugin's lines on stdin, and puts it in place if they were complete.
 * It blocks, so it runs in a process of its own. Returns an exit code. */
int index_file_build(const char *path);
