#include "search/index_file.h"

#include <ctype.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/json.h"
#include "base/mem.h"
#include "base/text.h"
#include "catalog/markup.h"

enum { MAX_SUMMARY = 160, MAX_BODY = 700 };
static const double SHORT_TEXT = 110, LONG_TEXT = 2200;
enum column {
    COMMAND,
    SERVICE_TITLE,
    DOCUMENTATION,
    EXAMPLE_TITLES,
    FLAGS,
    DOCUMENTATION_LENGTH,
    ACCESS
};

const char *const index_tables[FIELD_COUNT] = {"verb",     "nouns",   "service",
                                               "examples", "summary", "body"};

struct index_builder {
    sqlite3 *db;
    sqlite3_stmt *add_field[FIELD_COUNT], *add_command, *add_service;
    sqlite3_int64 count;
    bool failed;
};

static void execute(struct index_builder *builder, const char *sql)
{
    builder->failed |= sqlite3_exec(builder->db, sql, NULL, NULL, NULL) != SQLITE_OK;
}

static void prepare(struct index_builder *builder, const char *sql, sqlite3_stmt **statement)
{
    builder->failed |= sqlite3_prepare_v2(builder->db, sql, -1, statement, NULL) != SQLITE_OK;
}

static void create_tables(struct index_builder *builder)
{
    execute(builder, "PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY; BEGIN;"
                     "CREATE TABLE commands (number INTEGER PRIMARY KEY, name, summary, access);"
                     "CREATE TABLE services (last_number, name PRIMARY KEY);");
    prepare(builder, "INSERT INTO commands VALUES (?, ?, ?, ?)", &builder->add_command);
    prepare(builder, "INSERT OR REPLACE INTO services VALUES (?, ?)", &builder->add_service);
    for (int field = 0; field < FIELD_COUNT; field++) {
        AUTO_FREE char *create = text_format("CREATE VIRTUAL TABLE %s USING fts5(text, content='',"
                                             " columnsize=0, tokenize='porter unicode61')",
                                             index_tables[field]);
        AUTO_FREE char *insert =
            text_format("INSERT INTO %s (rowid, text) VALUES (?, ?)", index_tables[field]);
        execute(builder, create);
        prepare(builder, insert, &builder->add_field[field]);
    }
}

static void insert(struct index_builder *builder, sqlite3_stmt *statement, sqlite3_int64 id,
                   const char *const *texts)
{
    sqlite3_bind_int64(statement, 1, id);
    for (int i = 0; texts[i]; i++)
        sqlite3_bind_text(statement, i + 2, texts[i], -1, SQLITE_STATIC);
    builder->failed |= sqlite3_step(statement) != SQLITE_DONE;
    sqlite3_reset(statement);
}

static const char *column(const json_t *row, enum column column)
{
    const char *text = json_string_value(json_array_get(row, column));
    return text ? text : "";
}

static char *joined_column(const json_t *row, enum column column)
{
    AUTO_STRV texts = {0};
    json_collect(json_array_get(row, column), NULL, &texts);
    return strv_join(&texts, " ");
}

/* Nothing says which commands people use, but those get the most words, examples and flags. */
static double prominence_of(const json_t *row)
{
    double length = json_number_value(json_array_get(row, DOCUMENTATION_LENGTH));
    double examples = (double)json_array_size(json_array_get(row, EXAMPLE_TITLES));
    double flags = (double)json_array_size(json_array_get(row, FLAGS));
    return 1.5 * log(fmin(fmax(length, SHORT_TEXT), LONG_TEXT) / SHORT_TEXT) +
           2.25 * log1p(examples) + log1p(flags);
}

static sqlite3_int64 add_digit(sqlite3_int64 id, double value)
{
    return id * INDEX_ID_BASE + lround(fmin(value, INDEX_ID_BASE - 1));
}

static char *body_of(const json_t *row)
{
    AUTO_FREE char *text = markup_brief(column(row, DOCUMENTATION), MAX_BODY);
    struct buf body = {0};
    buf_printf(&body, "%s ", text);
    AUTO_FREE char *flags = joined_column(row, FLAGS);
    for (size_t i = 0; flags[i]; i++) {
        if (i && isupper((unsigned char)flags[i]) && islower((unsigned char)flags[i - 1]))
            buf_add_char(&body, ' ');
        buf_add_char(&body, flags[i]);
    }
    return buf_take(&body);
}

static void add_row(struct index_builder *builder, const json_t *row)
{
    const char *command = column(row, COMMAND);
    AUTO_FREE char *service = text_slice(command, strcspn(command, " "));
    AUTO_STRV words = {0};
    strv_add_split(&words, command + strlen(service), " -");
    if (text_is_one_of(strv_at(&words, 0), WORDS("batch", "admin")) && words.count > 1) {
        strv_add(&words, words.items[0]); /* the verb comes second */
        strv_remove(&words, 0);
    }
    AUTO_FREE char *verb = text_copy(strv_at(&words, 0));
    if (words.count)
        strv_remove(&words, 0);
    AUTO_FREE char *nouns = strv_join(&words, " ");
    AUTO_FREE char *titles = text_format("%s %s", service, column(row, SERVICE_TITLE));
    AUTO_FREE char *summary = markup_sentence(column(row, DOCUMENTATION), MAX_SUMMARY);
    AUTO_FREE char *examples = joined_column(row, EXAMPLE_TITLES);
    AUTO_FREE char *body = body_of(row);

    const char *fields[FIELD_COUNT] = {verb, nouns, titles, examples, summary, body};
    sqlite3_int64 number = builder->count++;
    sqlite3_int64 id = add_digit(add_digit(number, prominence_of(row)), (double)words.count);
    for (int field = 0; field < FIELD_COUNT; field++)
        insert(builder, builder->add_field[field], id, WORDS(fields[field]));
    insert(builder, builder->add_command, number, WORDS(command, summary, column(row, ACCESS)));
    insert(builder, builder->add_service, number, WORDS(service));
}

/* Returns whether the plugin said that it had finished. */
static bool add_rows(struct index_builder *builder)
{
    FILE *input = fdopen(STDIN_FILENO, "r");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    bool complete = false;
    while (input && !builder->failed && !complete && getline(&line, &capacity, input) > 0) {
        AUTO_JSON *row = json_loads(line, 0, NULL);
        complete = json_is_true(json_object_get(row, "complete"));
        if (json_is_array(row) && builder->count < INDEX_MAX_COMMANDS)
            add_row(builder, row);
    }
    if (input)
        fclose(input);
    return complete;
}

int index_file_build(const char *path)
{
    /* In memory until it is whole, so that a killed build leaves nothing behind. */
    struct index_builder builder = {0};
    builder.failed = sqlite3_open(":memory:", &builder.db) != SQLITE_OK;
    create_tables(&builder);
    if (!add_rows(&builder) && !builder.failed)
        return 1;
    for (int field = 0; field < FIELD_COUNT; field++) {
        AUTO_FREE char *merge = text_format("INSERT INTO %s (%s) VALUES ('optimize')",
                                            index_tables[field], index_tables[field]);
        execute(&builder, merge);
    }
    execute(&builder, "COMMIT; VACUUM");
    sqlite3_int64 size = 0;
    const unsigned char *bytes =
        builder.failed ? NULL : sqlite3_serialize(builder.db, "main", &size, 0);
    if (bytes && file_replace(path, bytes, (size_t)size))
        return 0;
    AUTO_FREE char *problem = bytes ? text_errno("cannot write %s", (const char *)path)
                                    : text_format("SQLite: %s", sqlite3_errmsg(builder.db));
    fd_write_all(STDERR_FILENO, problem, strlen(problem));
    return 1;
}
