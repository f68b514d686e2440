/* The input is text from the CLI: its stderr, and the plugin's lines for the search index. */
#include "temp_folder.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/queue.h>
#include <unistd.h>

#include "catalog/spelling.h"
#include "run/denial.h"
#include "run/program_hints.h"
#include "search/index_file.h"
#include "search/ranking.h"

/* index_file_build() is the body of a process, and leaves its database for the exit to free. So
 * SQLite gets an allocator whose blocks can all be freed after each input. */
struct block {
    LIST_ENTRY(block) link;
    int64_t size;
};
static LIST_HEAD(, block) blocks;

static void *block_resize(void *memory, int size)
{
    struct block *block = memory ? (struct block *)memory - 1 : NULL;
    if (block)
        LIST_REMOVE(block, link);
    block = mem_resize(block, sizeof *block + (size_t)size, 1);
    block->size = size;
    LIST_INSERT_HEAD(&blocks, block, link);
    return block + 1;
}

static void *block_new(int size)
{
    return block_resize(NULL, size);
}

static void block_free(void *memory)
{
    struct block *block = (struct block *)memory - 1;
    LIST_REMOVE(block, link);
    free(block);
}

static int block_size(void *memory)
{
    return (int)((struct block *)memory - 1)->size;
}

static int block_round_up(int size)
{
    return (size + 7) / 8 * 8;
}

static int blocks_start(void *unused)
{
    return SQLITE_OK;
}

static void blocks_free_all(void *unused)
{
    while (!LIST_EMPTY(&blocks))
        block_free(LIST_FIRST(&blocks) + 1);
}

/* Ranking takes an index of fewer than two commands for damaged, so these two come first. */
static const char known_rows[] = "[\"s3 list-buckets\"]\n[\"ec2 run-instances\"]\n";

static void check_search(const char *path)
{
    sqlite3 *db = NULL;
    require(sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK);
    AUTO_JSON *matches = ranking_search(db, "list buckets", INDEX_MAX_COMMANDS);
    AUTO_STRV commands = json_strings(matches, "command");
    require(strv_has(&commands, "aws s3 list-buckets"));
    sqlite3_close(db);
}

/* A file appears only if the lines were complete, and no later row spoils an earlier one. */
static void check_index(const char *data, size_t size)
{
    static const sqlite3_mem_methods allocator = {block_new,      block_free,     block_resize,
                                                  block_size,     block_round_up, blocks_start,
                                                  blocks_free_all};
    require(sqlite3_config(SQLITE_CONFIG_MALLOC, &allocator) == SQLITE_OK);
    AUTO_BUF lines = {0};
    buf_add_text(&lines, known_rows);
    buf_add(&lines, data, size);
    AUTO_FREE char *input = temp_file("lines", lines.data, lines.len);
    AUTO_FREE char *index = temp_path("index");
    unlink(index);
    close(STDIN_FILENO);
    require(open(input, O_RDONLY) == STDIN_FILENO);
    bool built = index_file_build(index) == 0;
    require(built == path_exists(index));
    if (built) {
        require(memmem(data, size, "true", strlen("true")));
        check_search(index);
    }
    sqlite3_shutdown();
}

/* Only whole lines are dropped, and only beside a usage text. An error's own line stays. */
static void check_dropping_usage(const char *errors)
{
    AUTO_FREE char *kept = spelling_drop_usage(errors);
    if (!strstr(errors, "usage: aws ")) {
        require(text_equal(kept, errors));
        return;
    }
    AUTO_FREE char *all = text_format("\n%s\n", errors);
    const char *rest = all;
    for (char *lines = kept, *line; *kept && (line = strsep(&lines, "\n"));) {
        AUTO_FREE char *whole = text_format("\n%s\n", line);
        rest = strstr(rest, whole);
        require(rest && !text_starts(line, "usage: aws "));
        rest += strlen(whole) - 1;
    }
    AUTO_FREE char *with_error = text_format("%s\naws: error: the cause", errors);
    AUTO_FREE char *with_error_kept = spelling_drop_usage(with_error);
    require(text_ends(with_error_kept, "aws: error: the cause"));
}

/* Whatever a message or a refused path holds, the hints stay few. */
static void check_hints(const char *errors)
{
    static const struct strv no_variables;
    struct launch_basis basis = {.options = {.home = temp_folder(), .workspace = temp_folder()}};
    credentials_init(&basis.credentials, CREDENTIALS_BOTH, &no_variables, temp_folder());
    credentials_refresh(&basis.credentials);
    AUTO_BUF hints = {0};
    program_hints_add(&hints, &(struct program_context){&basis, NULL, true}, errors);
    AUTO_FREE char *path = text_format("/%s", errors);
    struct refusals refused = {&(struct refusal){path, .weight = REFUSAL_LOSS}, 1};
    denial_add_hints(&hints, &(struct denial_context){.basis = &basis}, &refused, errors);
    AUTO_STRV lines = {0};
    strv_add_split(&lines, hints.data, "\n");
    require(lines.count <= 4);
    credentials_free(&basis.credentials);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    AUTO_FREE char *text = text_slice(data, size);
    check_dropping_usage(text);
    check_hints(text);
    /* Building an index takes milliseconds, so it is kept for input that starts like a row. */
    if (text[0] == '[')
        check_index(data, size);
    return 0;
}
