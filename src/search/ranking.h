/* Ranks the commands in the index against a task in plain words. */
#pragma once

#include <sqlite3.h>

#include "base/json.h"

/* An array of {command, summary} and, for one operation, `access`, best first. NULL if the index is
 * damaged. */
json_t *ranking_search(sqlite3 *db, const char *query, size_t limit);
