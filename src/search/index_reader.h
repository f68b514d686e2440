/* Reads the file that index_file.h describes. A failure sets `damaged`, after which nothing more
 * is found, so a caller needs to check only once, at the end. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "base/buf.h"
#include "search/index_file.h"
#include "search/popularity.h"

struct indexed_service {
    char *names; /* as service_names_of() gives them */
    enum popularity popularity;
    size_t first, end; /* the number of its first command, and one past its last */
};

struct indexed_command {
    char *name, *summary, *access; /* never NULL */
};

struct index_hit {
    size_t number; /* less than `command_count` */
    unsigned char prominence;
    enum popularity popularity;
};

struct index_reader {
    size_t command_count, service_count;
    struct indexed_service *services;
    struct buf service_names; /* those of all services */
    bool damaged;
    sqlite3 *db;
    sqlite3_stmt *find[FIELD_COUNT], *fetch;
};

/* `reader` is zeroed. `db` stays the caller's, and must outlast it. */
void index_reader_open(struct index_reader *reader, sqlite3 *db);
/* Starts to look for a phrase of stems. index_reader_next() then gives each command that has it
 * in that field. */
void index_reader_find(struct index_reader *reader, enum index_field field, const char *stems);
bool index_reader_next(struct index_reader *reader, enum index_field field, struct index_hit *hit);
struct indexed_command index_reader_command(struct index_reader *reader, size_t number);
void indexed_command_free(struct indexed_command *command);
void index_reader_close(struct index_reader *reader);
