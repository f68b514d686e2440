#include "search/index_reader.h"

#include "base/mem.h"
#include "base/text.h"

static sqlite3_stmt *prepare(struct index_reader *reader, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    reader->damaged |= sqlite3_prepare_v2(reader->db, sql, -1, &statement, NULL) != SQLITE_OK;
    return statement;
}

static bool next_row(struct index_reader *reader, sqlite3_stmt *statement)
{
    int status = reader->damaged ? SQLITE_DONE : sqlite3_step(statement);
    reader->damaged |= status != SQLITE_ROW && status != SQLITE_DONE;
    return status == SQLITE_ROW;
}

static const char *text_in(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

static void read_services(struct index_reader *reader)
{
    sqlite3_stmt *rows =
        prepare(reader, "SELECT last_number, name, names FROM services ORDER BY 1");
    while (next_row(reader, rows)) {
        sqlite3_int64 last = sqlite3_column_int64(rows, 0);
        if (last < (sqlite3_int64)reader->command_count || last >= INDEX_MAX_COMMANDS) {
            reader->damaged = true;
            break;
        }
        reader->services =
            mem_resize(reader->services, reader->service_count + 1, sizeof *reader->services);
        reader->services[reader->service_count++] =
            (struct indexed_service){.names = text_copy(text_in(rows, 2)),
                                     .popularity = popularity_of_service(text_in(rows, 1)),
                                     .first = reader->command_count,
                                     .end = (size_t)last + 1};
        reader->command_count = (size_t)last + 1;
        buf_add_text(&reader->service_names, text_in(rows, 2));
    }
    sqlite3_finalize(rows);
    reader->damaged |= reader->command_count < 2;
}

void index_reader_open(struct index_reader *reader, sqlite3 *db)
{
    /* Outside a transaction, each look-up would lock the file and check it for changes. */
    reader->db = db;
    reader->damaged = !db || sqlite3_exec(db, "BEGIN", NULL, NULL, NULL) != SQLITE_OK;
    read_services(reader);
    for (int field = 0; field < FIELD_COUNT; field++) {
        AUTO_FREE char *sql = text_format("SELECT rowid FROM %s(?)", index_tables[field]);
        reader->find[field] = prepare(reader, sql);
    }
    reader->fetch = prepare(reader, "SELECT name, summary, access FROM commands WHERE number = ?");
}

void index_reader_find(struct index_reader *reader, enum index_field field, const char *stems)
{
    if (reader->damaged)
        return;
    sqlite3_reset(reader->find[field]);
    /* Stems have only letters, digits and spaces, so in quotes they are a phrase, never syntax. */
    sqlite3_bind_text(reader->find[field], 1, text_format("\"%s\"", stems), -1, free);
}

bool index_reader_next(struct index_reader *reader, enum index_field field, struct index_hit *hit)
{
    if (!next_row(reader, reader->find[field]))
        return false;
    size_t id = (size_t)sqlite3_column_int64(reader->find[field], 0);
    *hit = (struct index_hit){.number = id / INDEX_ID_BASE / INDEX_ID_BASE,
                              .prominence = id / INDEX_ID_BASE % INDEX_ID_BASE,
                              .popularity = id % INDEX_ID_BASE % POPULARITY_COUNT};
    reader->damaged |= hit->number >= reader->command_count;
    return !reader->damaged;
}

struct indexed_command index_reader_command(struct index_reader *reader, size_t number)
{
    if (!reader->damaged) {
        sqlite3_reset(reader->fetch);
        sqlite3_bind_int64(reader->fetch, 1, (sqlite3_int64)number);
    }
    bool found = next_row(reader, reader->fetch);
    reader->damaged |= !found;
    return (struct indexed_command){.name = text_copy(found ? text_in(reader->fetch, 0) : ""),
                                    .summary = text_copy(found ? text_in(reader->fetch, 1) : ""),
                                    .access = text_copy(found ? text_in(reader->fetch, 2) : "")};
}

void indexed_command_free(struct indexed_command *command)
{
    free(command->name);
    free(command->summary);
    free(command->access);
}

void index_reader_close(struct index_reader *reader)
{
    for (int field = 0; field < FIELD_COUNT; field++)
        sqlite3_finalize(reader->find[field]);
    sqlite3_finalize(reader->fetch);
    if (reader->db)
        sqlite3_exec(reader->db, "ROLLBACK", NULL, NULL, NULL);
    for (size_t i = 0; i < reader->service_count; i++)
        free(reader->services[i].names);
    free(reader->services);
    buf_free(&reader->service_names);
}
