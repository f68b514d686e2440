/* What the installed CLI's models say about AWS: each service's hosts, operations and shapes.
 *
 * plugin/table/ writes the table's files and describes them. A line is parsed when it is first
 * needed, so the services that are not in use take no memory. Any thread may call these functions.
 * A table, and all that it returns, lasts as long as the process. */
#pragma once

#include "base/json.h"

struct table;

#define TABLE_INDEX "_index" /* the part that has to be there before a table is opened */

struct table_source {
    const char *folder;
    /* Returns once this part, which is missing, has been written. */
    void (*await_part)(const char *name);
    /* The part cannot be read, and errno is 0 if it is damaged. This must not return, since a
     * missing line could let a secret through. */
    void (*give_up)(const char *name);
};

/* NULL if the index cannot be read or is damaged. */
struct table *table_open(struct table_source source);
/* Like table_open(), for one text that has all lines, and outlives the table. */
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
