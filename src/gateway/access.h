/* The class of a request: that of its operation in the table, unless its parameters decide. */
#pragma once

#include "base/json.h"
#include "net/http_head.h"

/* From the most harmless. docs/permissions.md defines them. */
enum access { ACCESS_READ, ACCESS_SECRET, ACCESS_WRITE };
extern const char *const access_names[];

/* `facts` are the operation's entry in the table. `body` is NULL if it has not been seen. */
enum access access_of(const json_t *facts, const struct http_head *head, const char *body,
                      size_t len);
