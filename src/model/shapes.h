/* One service's operations, structures and types, as plugin/table/shapes.py describes them.
 *
 * "Parameters" are a request's or a reply's members as a JSON object, with the names that the model
 * gives them, as the CLI's --cli-input-json has them. A blob is in base64, and a time is text. */
#pragma once

#include "model/table.h"

struct model {
    struct table *table;
    const char *service;
};

/* Each of these belongs to the table, and is NULL if that lacks it. */
json_t *model_service(struct model model);
json_t *model_operation(struct model model, const char *name);
/* The structure that `holder` names under `key`: an operation's "input" or "output", or a type's
 * "shape". */
json_t *model_structure(struct model model, const json_t *holder, const char *key);
/* The "members" of that structure. */
json_t *model_members(struct model model, const json_t *holder, const char *key);
/* Those of an operation's request, and of its reply. */
json_t *model_inputs(struct model model, const char *operation);
json_t *model_outputs(struct model model, const char *operation);

bool model_speaks(struct model model, const char *protocol);
/* `kind` is "string", "structure" or the like. */
bool type_is(const json_t *type, const char *kind);
bool type_has(const json_t *type, const char *trait);
/* Its name on the wire. */
const char *type_name(const json_t *type, const char *otherwise);
/* Likewise for a member in a form, where EC2 and flat lists have ways of their own. Allocated. */
char *type_name_in_form(const json_t *type, const char *member, bool is_ec2);
/* The word between a list's or map's name in a form and its numbers, or NULL if there is none. */
const char *type_step_in_form(const json_t *type, bool is_ec2);
