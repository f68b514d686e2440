/* Reads JSON where it lies, and builds no tree. It is for texts that are too many for jansson's
 * speed, or that have to keep their exact spelling. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/* A zeroed struct is no value. */
struct json_slice {
    const char *start, *end;
};

struct json_member {
    const char *key;
    struct json_slice *value;
};

/* Whether the text starts with a well-formed value, which `value` then covers. The functions below
 * take only such values, and parts of them. */
bool json_scan_value(struct json_slice text, struct json_slice *value);

/* Steps through an object, or with a NULL `key` through a list. `rest` starts as the whole value,
 * and is false at once for one of another type. */
bool json_scan_next(struct json_slice *rest, struct json_slice *key, struct json_slice *value);
/* Sets each `value` to the object's member with that `key`, if it has one. The list ends with a
 * NULL key. Returns false if the object has no member or is not well-formed, and may have set some
 * values even then. */
bool json_scan_members(struct json_slice object, const struct json_member *members);

/* Whether the value is this string, which has to be one that needs no escape. */
bool json_scan_is(struct json_slice value, const char *text);
/* The text of a string, allocated; NULL for any other value. */
char *json_scan_text(struct json_slice value);
long long json_scan_number(struct json_slice value);
/* Adds the value as it is written, or null for none. */
void json_scan_copy(struct buf *out, struct json_slice value);
