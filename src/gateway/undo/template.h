/* The language of things.inc. A path is as in gateway/effect/rows.h, and leads into a scope, which
 * is an object. In a text, {PATH} stands for a value. A template makes an object, and has words of
 * these forms, with spaces between them:
 *
 *   NAME               the member of that name
 *   TARGET=PATH        what is at the path, where "." is the whole scope
 *   TARGET='TEXT
 *   TARGET=JSON        a number, a list, true or false
 *   TARGET=            null, which leaves a parameter out
 *
 * A target is a path too, and may have {PATH} for a name. A word whose value is missing is passed
 * over. Whatever these functions return is allocated, or a new reference. */
#pragma once

#include "model/shapes.h"

/* NULL if a value is missing. */
char *template_text(const char *text, json_t *scope);
/* A NULL template makes an empty object. */
json_t *template_fill(const char *template, json_t *scope);
/* The first name of each target. */
struct strv template_members(const char *template);
/* The parameters of an operation: the scope and then the template, without all that the model
 * lacks, and with a list round each single value where the model wants one. */
json_t *template_parameters(struct model model, const char *operation, const char *template,
                            json_t *scope);
/* The value that clears a member of this type; or NULL if none does. */
json_t *template_blank(struct model model, const json_t *type);
