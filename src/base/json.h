/* Small additions to jansson. */
#pragma once

#include <jansson.h>

#include "base/buf.h"
#include "base/strv.h"

#define AUTO_JSON json_auto_t

/* A JSON string of any bytes, with invalid UTF-8 repaired. NULL gives null. */
json_t *json_text(const char *text);
json_t *json_texts(const struct strv *list);
/* The string under `key`, or NULL if there is none or it holds a NUL. */
const char *json_text_at(const json_t *object, const char *key);
/* Like json_text_at(), but "" in place of NULL. */
const char *json_text_or_empty(const json_t *object, const char *key);
/* The integer under `key`, or 0. */
json_int_t json_integer_at(const json_t *object, const char *key);
/* A new list of the strings of an array, or with a `key` of the string under it in each. */
struct strv json_strings(const json_t *array, const char *key);
/* Whether `test` holds for the value, which has this `name`, or for any member or item inside it.
 * An item of a list has the list's name. */
typedef bool json_test(const char *name, const json_t *value, const void *arg);
bool json_has_any(json_t *value, const char *name, json_test *test, const void *arg);
/* Adds the value as one line with no spaces. */
void json_write(struct buf *out, const json_t *value);
/* The same, and a newline. */
void json_write_line(struct buf *out, const json_t *value);
