/* Calls and their changes, as `aws_cli_history` and the console show them. Nothing here reads a
 * saved value. Each function sets `problem` to an allocated message or NULL. */
#pragma once

#include "journal/journal.h"

/* It takes the `made_by` of a change. */
#define HISTORY_OWN_STATE "%s made changes here, and its own state will differ after an undo."

/* A zeroed struct takes all. */
struct history_filter {
    const char *since;                                   /* a time as in the log */
    bool (*shows)(const void *arg, const char *profile); /* whether its runs are to be seen */
    const void *arg;
};

/* The latest `max` calls that changed something, newest first, as a new list. Each has its call,
 * time, tool, first command, and
 *
 *   changes   the number of its requests, by their operation, account and region
 *   undo      a sentence on how much of that can be put back; and can_undo, if any can
 *   undoes    the call that it has undone, if it is an undo */
json_t *history_calls(struct journal *journal, struct history_filter filter, size_t max,
                      char **problem);
/* One such call. NULL with a problem. */
json_t *history_summary(struct journal *journal, const char *call, char **problem);
/* As history_summary(), with a list of "details" that has each request's own facts. On failure it
 * returns NULL and sets `problem`. */
json_t *history_call(struct journal *journal, struct history_filter filter, const char *call,
                     char **problem);
/* The id of the one call whose id starts so, allocated; NULL with a problem. With no `start`, it is
 * the last that changed something, or the call that an interrupted undo was at work on. */
char *history_find(struct journal *journal, struct history_filter filter, const char *start,
                   char **problem);
/* Whether the filter shows each of the call's runs. */
bool history_shows_all(struct journal *journal, struct history_filter filter, const char *call);
