#include "model/table.h"

#include <fcntl.h>
#include <pthread.h>
#include <regex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"

struct table {
    const char *text;
    size_t len;
    regex_t regions;
    struct strv suffixes;
    pthread_mutex_t lock;
    json_t *parsed; /* the lines, by their names */
};

/* A binary search. `low` is always the start of a line, and no line from `high` on is the one. */
static json_t *parse_line(const struct table *table, const char *key)
{
    AUTO_FREE char *marker = text_format("%s\t", key);
    const char *end = table->text + table->len, *low = table->text, *high = end;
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

struct table *table_of_text(const char *text, size_t len)
{
    struct table *table = mem_alloc(sizeof *table);
    *table = (struct table){.text = text, .len = len};
    /* It is the last line, so a file that was cut short lacks it. */
    AUTO_JSON *partitions = parse_line(table, "~");
    const char *regions = json_text_at(partitions, "regions");
    if (!regions || regcomp(&table->regions, regions, REG_EXTENDED | REG_NOSUB) != 0) {
        free(table);
        return NULL;
    }
    table->suffixes = json_strings(json_object_get(partitions, "suffixes"), NULL);
    pthread_mutex_init(&table->lock, NULL);
    table->parsed = json_object();
    return table;
}

struct table *table_open(const char *path)
{
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return NULL;
    size_t len = (size_t)status.st_size;
    void *text = mmap(NULL, len, PROT_READ, MAP_PRIVATE, fd, 0);
    return text == MAP_FAILED ? NULL : table_of_text(text, len);
}

json_t *table_line(struct table *table, const char *name)
{
    if (strchr(name, '\n'))
        return NULL;
    pthread_mutex_lock(&table->lock);
    json_t *line = json_object_get(table->parsed, name);
    if (!line && (line = parse_line(table, name)))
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
