/* A list of owned strings, usable as an argv or envp. A zeroed struct is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct strv {
    char **items; /* NULL until something is added: pass strv_items() on */
    size_t count;
    size_t capacity;
};

#define STRV_FOREACH(item, list)                                                                   \
    for (const char *const *item##_at = strv_items(list), *(item); ((item) = *item##_at);          \
         item##_at++)

void strv_add(struct strv *list, const char *text);
/* Adds an allocated string, which the list then owns. */
void strv_adopt(struct strv *list, char *text);
void strv_add_all(struct strv *list, const char *const *texts);
void strv_add_unique(struct strv *list, const char *text);
/* Adds the parts of `text` between any of the `separators`, trimmed, but for the empty ones. A
 * NULL text has none. */
void strv_add_split(struct strv *list, const char *text, const char *separators);
/* New lists, as strv_add_all() and strv_add_split() would fill an empty one. */
struct strv strv_of(const char *const *texts);
struct strv strv_split(const char *text, const char *separators);
void strv_remove(struct strv *list, size_t index);
/* By their bytes. */
void strv_sort(struct strv *list);

/* Never NULL, and ends with a NULL. */
const char *const *strv_items(const struct strv *list);
/* "" past the end. */
const char *strv_at(const struct strv *list, size_t index);
bool strv_has(const struct strv *list, const char *text);
/* Allocated. */
char *strv_join(const struct strv *list, const char *separator);
/* The words as one would type them in a shell. Allocated. */
char *strv_quote(const struct strv *list);

void strv_free(struct strv *list);
#define AUTO_STRV __attribute__((cleanup(strv_free))) struct strv
