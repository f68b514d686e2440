/* Keeps the search index of the installed CLI: a cache, built in the background when missing. */
#pragma once

#include <sqlite3.h>
#include <sys/queue.h>

#include "catalog/catalog.h"

/* The caller fills in the first two, and keeps it in place until `ready` or index_withdraw(). */
struct index_waiter {
    /* Called from the loop. One of `db` and `problem` is NULL; neither outlasts the call. */
    void (*ready)(void *arg, sqlite3 *db, const char *problem);
    void *arg;
    LIST_ENTRY(index_waiter) link;
};

struct index;

struct index *index_new(struct cli *cli, struct catalog *catalog, const char *folder);
/* Builds the index unless it is there. */
void index_prepare(struct index *index);
void index_await(struct index *index, struct index_waiter *waiter);
void index_withdraw(struct index_waiter *waiter);
/* For a file that turned out to be damaged. The next index_await() builds it again. */
void index_discard(struct index *index);
void index_free(struct index *index);
