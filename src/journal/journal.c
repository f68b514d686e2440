/* The file is in SQLite's write-ahead mode, so a reader never waits, and a commit is one write.
 * That survives the death of any process. It does not wait for the disk, which would cost more than
 * the request that it records, so a power cut can lose the last commits. */
#include "journal/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

enum { FORMAT_VERSION = 1, RETRY_MS = 2 };

static const char schema[] =
#include "journal/schema.inc"
    ;

struct journal {
    char *folder, *path;
    int patience_ms;
    pthread_mutex_t lock; /* held from journal_begin() to journal_end() */
    sqlite3 *db;
    struct stat file; /* the one that is open */
    char *problem;
};

struct journal *journal_new(const char *folder, int patience_ms)
{
    struct journal *journal = mem_alloc(sizeof *journal);
    *journal = (struct journal){text_copy(folder), path_join(folder, JOURNAL_FILE), patience_ms};
    pthread_mutex_init(&journal->lock, NULL);
    return journal;
}

const char *journal_folder(const struct journal *journal)
{
    return journal->folder;
}

bool journal_exists(const struct journal *journal)
{
    return access(journal->path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

static void close_file(struct journal *journal)
{
    for (sqlite3_stmt *each; journal->db && (each = sqlite3_next_stmt(journal->db, NULL));)
        sqlite3_finalize(each);
    sqlite3_close(journal->db);
    journal->db = NULL;
}

void journal_free(struct journal *journal)
{
    if (!journal)
        return;
    close_file(journal);
    pthread_mutex_destroy(&journal->lock);
    free(journal->folder);
    free(journal->path);
    free(journal);
}

static void check(struct journal *journal, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || journal->problem)
        return;
    bool is_damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    journal->problem = text_format("the journal %s cannot be used: %s%s", journal->path,
                                   sqlite3_errmsg(journal->db),
                                   is_damaged ? ". Move its folder away to start a new one" : "");
}

static void execute(struct journal *journal, const char *sql)
{
    if (!journal->problem)
        check(journal, sqlite3_exec(journal->db, sql, NULL, NULL, NULL));
}

static json_int_t version_of(struct journal *journal)
{
    AUTO_JSON *row = journal_row(journal, "PRAGMA user_version", NULL);
    return json_integer_at(row, "user_version");
}

/* SQLite does not wait for other processes when it changes a file's mode. */
static void make_schema(struct journal *journal)
{
    int code = SQLITE_BUSY;
    for (int64_t deadline = clock_ms() + journal->patience_ms;
         code == SQLITE_BUSY && clock_ms() <= deadline; usleep(RETRY_MS * 1000))
        code = sqlite3_exec(journal->db, "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL",
                            NULL, NULL, NULL);
    check(journal, code);
    execute(journal, "BEGIN IMMEDIATE");
    execute(journal, version_of(journal) ? "" : schema);
    execute(journal, "COMMIT");
}

/* SQLite gives the files beside it the same mode. Closing a descriptor of a file that is in use
 * would drop this process's locks on it, so only a new one is opened. */
static void make_file(struct journal *journal)
{
    AUTO_FD made = file_make_folders(journal->folder)
                       ? open(journal->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                       : -1;
    if (made < 0 && errno != EEXIST)
        journal->problem = text_errno("the journal %s cannot be made", journal->path);
}

static void open_file(struct journal *journal, enum journal_use use)
{
    if (use == JOURNAL_WRITE)
        make_file(journal);
    journal->file = (struct stat){0};
    if (journal->problem)
        return;
    stat(journal->path, &journal->file);
    /* A reader of no journal gets an empty one. */
    const char *name = use == JOURNAL_READ && !journal_exists(journal) ? ":memory:" : journal->path;
    check(journal, sqlite3_open_v2(name, &journal->db, SQLITE_OPEN_READWRITE, NULL));
    sqlite3_busy_timeout(journal->db, journal->patience_ms);
    /* What has expired is overwritten, since it may be a secret. */
    execute(journal, "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                     "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 4194304");
    if (!version_of(journal) && !journal->problem)
        make_schema(journal);
}

/* The user may remove the journal while a server runs. */
static bool is_current(const struct journal *journal)
{
    struct stat named;
    return journal->db && stat(journal->path, &named) == 0 &&
           named.st_ino == journal->file.st_ino && named.st_dev == journal->file.st_dev;
}

void journal_begin(struct journal *journal, enum journal_use use)
{
    pthread_mutex_lock(&journal->lock);
    if (!is_current(journal)) {
        close_file(journal);
        open_file(journal, use);
    }
    journal_run(journal, use == JOURNAL_WRITE ? "BEGIN IMMEDIATE" : "BEGIN", NULL);
    if (version_of(journal) > FORMAT_VERSION)
        journal->problem = text_format(
            "the journal %s is from a later release of aws-mcp, so update this one", journal->path);
}

char *journal_end(struct journal *journal)
{
    journal_run(journal, "COMMIT", NULL);
    char *problem = journal->problem;
    journal->problem = NULL;
    if (problem)
        close_file(journal);
    pthread_mutex_unlock(&journal->lock);
    return problem;
}

void journal_checkpoint(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    if (journal->db)
        sqlite3_wal_checkpoint_v2(journal->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    pthread_mutex_unlock(&journal->lock);
}

static int bind_value(sqlite3_stmt *statement, int place, const json_t *value)
{
    if (json_is_null(value))
        return sqlite3_bind_null(statement, place);
    if (json_is_integer(value) || json_is_boolean(value))
        return sqlite3_bind_int64(statement, place,
                                  json_integer_value(value) + json_is_true(value));
    AUTO_BUF text = {0};
    if (json_is_string(value))
        buf_add_text(&text, json_string_value(value));
    else
        json_write(&text, value);
    size_t len = text.len;
    return sqlite3_bind_text64(statement, place, buf_take(&text), len, free, SQLITE_UTF8);
}

/* The connection keeps each statement that it has been given. */
static sqlite3_stmt *prepared(struct journal *journal, const char *sql)
{
    sqlite3_stmt *statement = sqlite3_next_stmt(journal->db, NULL);
    while (statement && !text_equal(sqlite3_sql(statement), sql))
        statement = sqlite3_next_stmt(journal->db, statement);
    if (!statement)
        check(journal, sqlite3_prepare_v2(journal->db, sql, -1, &statement, NULL));
    return statement;
}

sqlite3_stmt *journal_select(struct journal *journal, const char *sql, json_t *values)
{
    sqlite3_stmt *statement = journal->problem ? NULL : prepared(journal, sql);
    sqlite3_reset(statement);
    for (size_t i = 0; statement && i < json_array_size(values); i++)
        check(journal, bind_value(statement, (int)i + 1, json_array_get(values, i)));
    json_decref(values);
    return statement;
}

bool journal_step(struct journal *journal, sqlite3_stmt *statement)
{
    int code = journal->problem ? SQLITE_DONE : sqlite3_step(statement);
    check(journal, code);
    if (code != SQLITE_ROW && statement) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
    return code == SQLITE_ROW;
}

json_int_t journal_run(struct journal *journal, const char *sql, json_t *values)
{
    json_decref(journal_rows(journal, sql, values));
    return journal->problem ? 0 : sqlite3_last_insert_rowid(journal->db);
}

/* A new reference, or NULL. */
static json_t *value_in(sqlite3_stmt *statement, int column)
{
    if (sqlite3_column_type(statement, column) == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    const char *text = (const char *)sqlite3_column_text(statement, column);
    if (!text)
        return NULL;
    return text_equal(sqlite3_column_decltype(statement, column), "JSON_TEXT")
               ? json_loads(text, JSON_ALLOW_NUL, NULL)
               : json_text(text);
}

json_t *journal_rows(struct journal *journal, const char *sql, json_t *values)
{
    json_t *rows = json_array();
    for (sqlite3_stmt *statement = journal_select(journal, sql, values);
         journal_step(journal, statement);) {
        json_t *row = json_object();
        for (int i = 0; i < sqlite3_column_count(statement); i++)
            json_object_set_new(row, sqlite3_column_name(statement, i), value_in(statement, i));
        json_array_append_new(rows, row);
    }
    return rows;
}

json_t *journal_row(struct journal *journal, const char *sql, json_t *values)
{
    AUTO_JSON *rows = journal_rows(journal, sql, values);
    return json_incref(json_array_get(rows, 0));
}
