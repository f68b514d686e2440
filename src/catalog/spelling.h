/* The nearest real service, command or flag, in place of the CLI's usage text. */
#pragma once

#include "catalog/catalog.h"

struct spelling;

/* Looks into a command that the CLI refused. `path` is its name, or empty if the CLI did not get
 * that far. `done` is called once, from the loop, with one line or NULL; the spelling has been
 * freed by then. `argv` must last until then. Returns NULL, and never calls `done`, if there is no
 * name to look up. */
struct spelling *spelling_start(struct catalog *catalog, const struct strv *argv,
                                const struct strv *path,
                                void (*done)(void *arg, const char *advice), void *arg);
/* Clears the pointer. Does nothing for NULL. */
void spelling_cancel(struct spelling **spelling);

/* One line about the catalog's answer for an unknown name, or NULL if it knew the name. */
char *spelling_describe_unknown(const json_t *answer);
/* A copy of the CLI's stderr without the usage text and the list of choices. */
char *spelling_drop_usage(const char *errors);
