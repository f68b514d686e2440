#include "base/strv.h"

#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"

void strv_adopt(struct strv *list, char *text)
{
    if (list->count + 2 > list->capacity) {
        list->capacity = 2 * list->capacity + 8;
        list->items = mem_resize(list->items, list->capacity, sizeof *list->items);
    }
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strv_add(struct strv *list, const char *text)
{
    strv_adopt(list, text_copy(text));
}

void strv_add_all(struct strv *list, const char *const *texts)
{
    for (; *texts; texts++)
        strv_add(list, *texts);
}

void strv_add_unique(struct strv *list, const char *text)
{
    if (!strv_has(list, text))
        strv_add(list, text);
}

void strv_add_split(struct strv *list, const char *text, const char *separators)
{
    while (text && *text) {
        size_t len = strcspn(text, separators);
        AUTO_FREE char *part = text_slice(text, len);
        AUTO_FREE char *trimmed = text_trimmed(part);
        if (*trimmed)
            strv_add(list, trimmed);
        text += len + (text[len] != '\0');
    }
}

struct strv strv_of(const char *const *texts)
{
    struct strv list = {0};
    strv_add_all(&list, texts);
    return list;
}

struct strv strv_split(const char *text, const char *separators)
{
    struct strv list = {0};
    strv_add_split(&list, text, separators);
    return list;
}

void strv_remove(struct strv *list, size_t index)
{
    free(list->items[index]);
    memmove(list->items + index, list->items + index + 1,
            (list->count-- - index) * sizeof *list->items);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strv_sort(struct strv *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_texts);
}

const char *const *strv_items(const struct strv *list)
{
    static const char *const none[] = {NULL};
    return list->items ? (const char *const *)list->items : none;
}

const char *strv_at(const struct strv *list, size_t index)
{
    return index < list->count ? list->items[index] : "";
}

bool strv_has(const struct strv *list, const char *text)
{
    return text_is_one_of(text, strv_items(list));
}

char *strv_join(const struct strv *list, const char *separator)
{
    struct buf joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        buf_add_text(&joined, i ? separator : "");
        buf_add_text(&joined, list->items[i]);
    }
    return buf_take(&joined);
}

char *strv_quote(const struct strv *list)
{
    struct buf line = {0};
    STRV_FOREACH (word, list) {
        buf_separate(&line, " ");
        if (text_is_word(word, "-_./:=,@%+") || text_equal(word, "***")) {
            buf_add_text(&line, word);
            continue;
        }
        buf_add_char(&line, '\'');
        for (const char *at = word; *at; at++)
            buf_add(&line, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
        buf_add_char(&line, '\'');
    }
    return buf_take(&line);
}

void strv_free(struct strv *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strv){0};
}
