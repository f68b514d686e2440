/* What the installed CLI's models say about AWS: each service's hosts, operations and shapes.
 *
 * plugin/table/ writes the file and describes it. A line is parsed when it is first
 * needed, so the services that are not in use take no memory. Any thread may call this. A table,
 * and all that it returns, lasts as long as the process. */
#pragma once

#include "base/json.h"

struct table;

/* NULL if the file cannot be read or is damaged. */
struct table *table_open(const char *path);
/* Like table_open(), for a text that outlives the table. */
struct table *table_of_text(const char *text, size_t len);

/* The services that accept signatures under this name, or NULL. */
const json_t *table_services(struct table *table, const char *signing_name);
#define TABLE_HOSTS "*hosts"     /* each template of a host, with a signing name that has it */
#define TABLE_TARGETS "*targets" /* each prefix of an X-Amz-Target header, likewise */
/* One of these two objects, or any other line; NULL if there is none of that name. */
json_t *table_line(struct table *table, const char *name);
/* Whether the name has the form of a region in one of AWS's partitions. */
bool table_is_region(const struct table *table, const char *name);
/* The partitions' domains, such as amazonaws.com. */
const struct strv *table_suffixes(const struct table *table);
