#include "search/index.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"
#include "output/excerpt.h"
#include "proc/pipe_reader.h"
#include "search/index_file.h"

enum { BUILD_MS = 600000 };

struct index {
    struct cli *cli;
    struct catalog *catalog;
    char *folder, *path;
    LIST_HEAD(, index_waiter) waiters;

    struct catalog_question *version;
    struct process *reader, *writer; /* the CLI, and what turns its lines into the file */
    struct pipe_reader error_reader;
    struct excerpt errors;
    struct event *deadline;
};

static void tell_waiters(struct index *index, const char *problem)
{
    if (LIST_EMPTY(&index->waiters))
        return;
    /* Opened afresh each time: it costs little, and the idle server holds none of it. */
    sqlite3 *db = NULL;
    if (!problem)
        sqlite3_open_v2(index->path, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
    /* A waiter may wait again from its callback, and must then not be told twice. */
    size_t count = 0;
    struct index_waiter *waiter;
    LIST_FOREACH (waiter, &index->waiters, link)
        count++;
    for (; count; count--) {
        waiter = LIST_FIRST(&index->waiters);
        while (LIST_NEXT(waiter, link))
            waiter = LIST_NEXT(waiter, link);
        LIST_REMOVE(waiter, link);
        waiter->ready(waiter->arg, db, problem);
    }
    sqlite3_close(db);
}

static void end_build(struct index *index)
{
    process_abandon(&index->reader);
    process_abandon(&index->writer);
    pipe_reader_close(&index->error_reader);
    event_del(index->deadline);
}

static void fail_build(struct index *index, const char *cause)
{
    end_build(index);
    AUTO_FREE char *errors = excerpt_text(&index->errors);
    AUTO_FREE char *problem =
        text_format("The search index could not be built: %s", cause ? cause : errors);
    log_write(LOG_WARNING, "%s", problem);
    tell_waiters(index, problem);
}

static void on_reader_end(void *arg, const struct process_end *end)
{
    struct index *index = arg;
    index->reader = NULL;
    if (end->problem)
        fail_build(index, end->problem);
}

static void on_writer_end(void *arg, const struct process_end *end)
{
    struct index *index = arg;
    index->writer = NULL;
    if (end->code) {
        fail_build(index, end->problem);
        return;
    }
    end_build(index);
    log_write(LOG_DEBUG, "built the search index %s", index->path);
    tell_waiters(index, NULL);
}

static void on_deadline(int fd, short what, void *arg)
{
    fail_build(arg, "the CLI did not finish listing its commands");
}

/* SQLite is not safe in a forked copy of a process on macOS, so the copy becomes a new program. */
static int exec_builder(void *arg)
{
    const struct index *index = arg;
    const char *self = index->cli->basis->options.self;
    execl(self, self, INDEX_COMMAND, index->path, (char *)NULL);
    perror(self);
    return EXIT_CANNOT_RUN;
}

static void start_build(struct index *index)
{
    struct spawner *spawner = index->cli->spawner;
    int ends[2] = {-1, -1};
    bool prepared = file_make_folders(index->folder) && os_pipe(ends);
    AUTO_FD lines_in = ends[0];
    AUTO_FD lines_out = ends[1];
    excerpt_free(&index->errors);
    index->errors.skipped = 0;
    AUTO_FD errors = prepared ? pipe_reader_open(&index->error_reader, spawner_base(spawner),
                                                 excerpt_add, &index->errors)
                              : -1;
    AUTO_FD nothing = errors < 0 ? -1 : fd_open_null();
    if (nothing < 0) {
        AUTO_FREE char *cause = text_errno("%s", index->folder);
        fail_build(index, cause);
        return;
    }
    AUTO_STRV argv = strv_of(WORDS("aws", "index"));
    struct fd_map reader_fds = fd_map_streams(nothing, lines_out, errors);
    struct cli_request request = {
        .argv = &argv, .folder = "/", .fds = &reader_fds, .in_background = true};
    index->reader = cli_run(index->cli, &request, (struct process_listener){on_reader_end, index});

    struct fd_map writer_fds = fd_map_streams(lines_in, nothing, errors);
    struct child_spec spec = {.function = exec_builder,
                              .function_arg = index,
                              .folder = "/",
                              .fds = &writer_fds,
                              .in_background = true};
    index->writer = child_start(spawner, &spec, (struct process_listener){on_writer_end, index});
    clock_arm(index->deadline, BUILD_MS);
}

static void on_version(void *arg, json_t *answer, const char *problem)
{
    struct index *index = arg;
    index->version = NULL;
    const char *version = json_text_or_empty(answer, "version");
    if (!text_is_word(version, ".-+")) {
        tell_waiters(index, problem ? problem : "The AWS CLI did not say its version.");
        return;
    }
    /* Builds of one version differ in whether they ship the examples. */
    bool examples = json_is_true(json_object_get(answer, "examples"));
    free(index->path);
    index->path = text_format("%s/commands-%s%s.%d.db", index->folder, version,
                              examples ? "-examples" : "", INDEX_FORMAT);
    if (path_exists(index->path))
        tell_waiters(index, NULL);
    else
        start_build(index);
}

struct index *index_new(struct cli *cli, struct catalog *catalog, const char *folder)
{
    struct index *index = mem_alloc(sizeof *index);
    *index = (struct index){.cli = cli, .catalog = catalog, .folder = text_copy(folder)};
    index->deadline = clock_timer(spawner_base(cli->spawner), on_deadline, index);
    return index;
}

void index_prepare(struct index *index)
{
    if (!index->version && !index->writer)
        index->version = catalog_ask(index->catalog, WORDS("version"), on_version, index);
}

void index_await(struct index *index, struct index_waiter *waiter)
{
    LIST_INSERT_HEAD(&index->waiters, waiter, link);
    index_prepare(index);
}

void index_withdraw(struct index_waiter *waiter)
{
    LIST_REMOVE(waiter, link);
}

void index_discard(struct index *index)
{
    log_write(LOG_WARNING, "the search index %s is damaged, and is built again", index->path);
    unlink(index->path);
}

void index_free(struct index *index)
{
    if (!index)
        return;
    catalog_cancel(&index->version);
    end_build(index);
    excerpt_free(&index->errors);
    clock_release(&index->deadline);
    free(index->folder);
    free(index->path);
    free(index);
}
