#include "model/table.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <regex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"

#define LAST_LINE "~"
#define HOSTS_PART "_hosts"

struct part {
    SLIST_ENTRY(part) entry;
    char *name;
    const char *text;
    size_t len;
};

struct table {
    struct table_source source;
    int folder; /* -1 if the index has every line */
    struct part index;
    regex_t regions;
    struct strv suffixes, part_names;
    pthread_mutex_t lock;
    SLIST_HEAD(, part) parts;
    json_t *parsed; /* the lines, by their names */
};

/* A binary search. `low` is always the start of a line, and no line from `high` on is the one. */
static json_t *parse_line(const struct part *part, const char *key)
{
    AUTO_FREE char *marker = text_format("%s\t", key);
    const char *end = part->text + part->len, *low = part->text, *high = end;
    while (low < high) {
        const char *middle = low + (high - low) / 2;
        const char *before = memchr(middle, '\n', (size_t)(high - middle));
        bool is_in_upper_half = before && before + 1 < high;
        const char *line = is_in_upper_half ? before + 1 : low;
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        if (!line_end)
            return NULL;
        int order = strncmp(line, marker, MIN(strlen(marker), (size_t)(line_end + 1 - line)));
        if (!order)
            return json_loadb(line + strlen(marker), (size_t)(line_end - line) - strlen(marker), 0,
                              NULL);
        if (order < 0)
            low = line_end + 1;
        else
            high = is_in_upper_half ? middle + 1 : low;
    }
    return NULL;
}

/* False if the file cannot be read, or with errno 0 if it was cut short. */
static bool map_part(int folder, const char *name, struct part *part)
{
    AUTO_FD fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    part->len = (size_t)status.st_size;
    part->text = part->len ? mmap(NULL, part->len, PROT_READ, MAP_PRIVATE, fd, 0) : "";
    if (part->text == MAP_FAILED)
        return false;
    AUTO_JSON *last = parse_line(part, LAST_LINE);
    errno = 0;
    return last != NULL;
}

struct table *table_of_text(const char *text, size_t len)
{
    struct table *table = mem_alloc(sizeof *table);
    *table = (struct table){.folder = -1, .index = {.text = text, .len = len}};
    AUTO_JSON *index = parse_line(&table->index, LAST_LINE);
    const char *regions = json_text_at(index, "regions");
    if (!regions || regcomp(&table->regions, regions, REG_EXTENDED | REG_NOSUB) != 0) {
        free(table);
        return NULL;
    }
    table->suffixes = json_strings(json_object_get(index, "suffixes"), NULL);
    table->part_names = json_strings(json_object_get(index, "parts"), NULL);
    pthread_mutex_init(&table->lock, NULL);
    table->parsed = json_object();
    return table;
}

struct table *table_open(struct table_source source)
{
    int folder = open(source.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct part index;
    struct table *table =
        map_part(folder, TABLE_INDEX, &index) ? table_of_text(index.text, index.len) : NULL;
    if (!table) {
        fd_close(&folder);
        return NULL;
    }
    table->source = source;
    table->folder = folder;
    return table;
}

/* The part that would have this line, or NULL. Called with the lock held, which it gives up while
 * it waits. */
static const struct part *part_of(struct table *table, const char *line)
{
    if (table->folder < 0)
        return &table->index;
    AUTO_FREE char *start = text_slice(line, strcspn(line, "/"));
    AUTO_FREE char *name = line[0] == '*' ? text_copy(HOSTS_PART) : text_lowered(start);
    struct part *part;
    SLIST_FOREACH (part, &table->parts, entry)
        if (text_equal(part->name, name))
            return part;
    if (!strv_has(&table->part_names, name))
        return NULL;
    if (faccessat(table->folder, name, F_OK, 0) < 0) {
        pthread_mutex_unlock(&table->lock);
        table->source.await_part(name);
        pthread_mutex_lock(&table->lock);
    }
    part = mem_alloc(sizeof *part);
    if (!map_part(table->folder, name, part))
        table->source.give_up(name);
    part->name = text_copy(name);
    SLIST_INSERT_HEAD(&table->parts, part, entry);
    return part;
}

json_t *table_line(struct table *table, const char *name)
{
    if (strchr(name, '\n'))
        return NULL;
    pthread_mutex_lock(&table->lock);
    const struct part *part = json_object_get(table->parsed, name) ? NULL : part_of(table, name);
    json_t *line = json_object_get(table->parsed, name);
    if (!line && part && (line = parse_line(part, name)))
        json_object_set_new(table->parsed, name, line);
    pthread_mutex_unlock(&table->lock);
    return line;
}

const json_t *table_services(struct table *table, const char *signing_name)
{
    return text_is_word(signing_name, ".-_") ? table_line(table, signing_name) : NULL;
}

bool table_is_region(const struct table *table, const char *name)
{
    return regexec(&table->regions, name, 0, NULL, 0) == 0;
}

const struct strv *table_suffixes(const struct table *table)
{
    return &table->suffixes;
}
