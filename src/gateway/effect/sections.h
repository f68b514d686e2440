/* Lays out masked parameters (masking.h) as the sections of a view (approval/view.h). A value that
 * is nested becomes rows with names such as containerDefinitions[web].image. */
#pragma once

#include "base/json.h"

/* Adds a section that has `content` under `key`, unless that is empty. Takes over `content`. */
void sections_add(json_t *sections, const char *title, const char *key, json_t *content);
/* Adds a row for each part of the parameters. If there are `lists`, a long list of names gets a
 * section there instead. */
void sections_add_rows(json_t *rows, json_t *parameters, json_t *lists);
/* Adds a row for each part of `after` that differs from `before`. If `after` is the whole, what it
 * lacks is removed. Either may be NULL. */
void sections_add_differences(json_t *rows, const char *name, json_t *before, json_t *after,
                              bool is_whole);
/* The name as it is if it is a plain word, and otherwise in quotes. Allocated. */
char *sections_quote(const char *name);
