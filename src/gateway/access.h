/* The class of a request: that of its operation in the table, unless its parameters decide. */
#pragma once

#include "model/decode.h"

/* From the most harmless. docs/permissions.md defines them. */
enum access { ACCESS_READ, ACCESS_SECRET, ACCESS_WRITE };
extern const char *const access_names[];

/* `facts` are the operation's entry in the table. */
enum access access_of(const json_t *facts, const struct decode_input *request);
