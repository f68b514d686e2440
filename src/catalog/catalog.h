/* Questions about the installed CLI's commands and regions, answered by the CLI itself through the
 * plugin. plugin/catalog/ lists the questions. Recent answers are remembered. */
#pragma once

#include "base/json.h"
#include "cli/cli.h"

struct catalog;
struct catalog_question;

/* One of `answer` and `problem` is NULL. Both last until it returns; the question has been freed.
 * The answer is the remembered one, so a key added to it comes back with it. */
typedef void catalog_fn(void *arg, json_t *answer, const char *problem);

struct catalog *catalog_new(struct cli *cli);
/* `done` is called once, from the loop. No word may start with a dash. */
struct catalog_question *catalog_ask(struct catalog *catalog, const char *const *words,
                                     catalog_fn *done, void *arg);
/* Withdraws it, and clears the pointer. Does nothing for NULL. */
void catalog_cancel(struct catalog_question **question);
void catalog_free(struct catalog *catalog);
