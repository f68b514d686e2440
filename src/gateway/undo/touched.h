/* The things that one request touches, with their states before and after it. */
#pragma once

#include "gateway/undo/state_reader.h"

/* The owner sets the first five, and zeroes the rest. */
struct touched {
    struct state_reader *reader;
    const char *operation;
    json_t *parameters;
    json_t *place; /* as each thing is to have it */
    bool is_undo;

    json_t *things;  /* as things.h describes them */
    char *why_final; /* if the request does more than they show */
    struct touch *touches;
    size_t count;
};

/* Whether any kind has a row for the request. */
bool touched_has_row(struct model model, const char *operation, json_t *parameters, bool is_undo);
/* For a question, which has read `now`: NULL unless undo would be able to put it back, as far as
 * the rows say. Otherwise the row's caveat, or "". */
const char *touched_promise(struct model model, const char *operation, json_t *parameters,
                            json_t *now, bool saves_data);
/* Call before the request is sent. It reads what is there. */
void touched_find(struct touched *touched);
/* Call once the request has succeeded. The reply is NULL if it cannot be decoded. */
void touched_settle(struct touched *touched, json_t *reply);
void touched_free(struct touched *touched);
