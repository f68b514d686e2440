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
#include "search/command_name.h"
#include "search/popularity.h"
#include "search/service_names.h"
#include "search/stem.h"

enum { MAX_SUMMARY = 160, MAX_BODY = 700 };
static const double SHORT_TEXT = 110, LONG_TEXT = 2200, OWN_COMMAND_PROMINENCE = 8;
enum column {
    COMMAND,
    SERVICE_TITLES,
    DOCUMENTATION,
    EXAMPLE_TITLES,
    FLAGS,
    DOCUMENTATION_LENGTH,
    ACCESS,
    INPUTS,
    OUTPUTS
};

const char *const index_tables[FIELD_COUNT] = {
    "verb", "nouns", "service", "keywords", "examples", "summary", "body", "inputs", "outputs"};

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
                     "CREATE TABLE services (last_number, name PRIMARY KEY, names);");
    prepare(builder, "INSERT INTO commands VALUES (?, ?, ?, ?)", &builder->add_command);
    prepare(builder, "INSERT OR REPLACE INTO services VALUES (?, ?, ?)", &builder->add_service);
    for (int field = 0; field < FIELD_COUNT; field++) {
        AUTO_FREE char *create = text_format("CREATE VIRTUAL TABLE %s USING fts5(text, content='',"
                                             " columnsize=0, tokenize='ascii')",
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
    AUTO_STRV texts = json_strings(json_array_get(row, column), NULL);
    return strv_join(&texts, " ");
}

/* The commands that people use tend to get the most words, examples and flags. */
static double prominence_of(const json_t *row)
{
    double length = json_number_value(json_array_get(row, DOCUMENTATION_LENGTH));
    double examples = (double)json_array_size(json_array_get(row, EXAMPLE_TITLES));
    double flags = (double)json_array_size(json_array_get(row, FLAGS));
    double prominence = 1.5 * log(fmin(fmax(length, SHORT_TEXT), LONG_TEXT) / SHORT_TEXT) +
                        2.25 * log1p(examples) + log1p(flags);
    /* The CLI's own commands, which have no class, are documented briefly. Yet each was written
     * because people wanted it. */
    return *column(row, ACCESS) ? prominence : fmax(prominence, OWN_COMMAND_PROMINENCE);
}

static sqlite3_int64 add_digit(sqlite3_int64 id, double value)
{
    return id * INDEX_ID_BASE + lround(fmin(value, INDEX_ID_BASE - 1));
}

/* "DBInstanceClass" gives "DB Instance Class". */
static char *split_identifiers(const json_t *row, enum column column)
{
    AUTO_FREE char *names = joined_column(row, column);
    const unsigned char *letters = (const unsigned char *)names;
    struct buf words = {0};
    for (size_t i = 0; letters[i]; i++) {
        if (i && isupper(letters[i]) && (islower(letters[i - 1]) || islower(letters[i + 1])))
            buf_add_char(&words, ' ');
        buf_add_char(&words, names[i]);
    }
    return buf_take(&words);
}

static void add_service(struct index_builder *builder, const json_t *row, const char *service)
{
    AUTO_STRV titles = json_strings(json_array_get(row, SERVICE_TITLES), NULL);
    AUTO_FREE char *names = service_names_of(service, &titles);
    insert(builder, builder->add_service, builder->count, WORDS(service, names));
}

static void add_row(struct index_builder *builder, const json_t *row)
{
    const char *command = column(row, COMMAND);
    AUTO_COMMAND_NAME name = command_name_parse(command);
    AUTO_FREE char *titles = joined_column(row, SERVICE_TITLES);
    AUTO_FREE char *summary = markup_sentence(column(row, DOCUMENTATION), MAX_SUMMARY);
    char *fields[FIELD_COUNT] = {
        [FIELD_VERB] = text_copy(name.verb),
        [FIELD_NOUNS] = strv_join(&name.nouns, " "),
        [FIELD_SERVICE] = text_format("%s %s", name.service, titles),
        [FIELD_EXAMPLES] = joined_column(row, EXAMPLE_TITLES),
        [FIELD_SUMMARY] = text_copy(summary),
        [FIELD_BODY] = markup_brief(column(row, DOCUMENTATION), MAX_BODY),
        [FIELD_INPUTS] = split_identifiers(row, INPUTS),
        [FIELD_OUTPUTS] = split_identifiers(row, OUTPUTS),
    };
    enum popularity popularity = popularity_of_command(command, &fields[FIELD_KEYWORDS]);
    sqlite3_int64 id = add_digit(add_digit(builder->count, prominence_of(row)), popularity);
    for (int field = 0; field < FIELD_COUNT; field++) {
        AUTO_FREE char *stems = stem_text(fields[field]);
        if (*stems)
            insert(builder, builder->add_field[field], id, WORDS(stems));
        free(fields[field]);
    }
    insert(builder, builder->add_command, builder->count,
           WORDS(command, summary, column(row, ACCESS)));
    add_service(builder, row, name.service);
    builder->count++;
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
    stem_release();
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
    AUTO_FREE char *problem = bytes ? text_errno("cannot write %s", path)
                                    : text_format("SQLite: %s", sqlite3_errmsg(builder.db));
    fd_write_all(STDERR_FILENO, problem, strlen(problem));
    return 1;
}
