/* What is known of an operation beyond its model. A path is names joined by dots, into the
 * request's parameters, or with "now." before it into the thing as it is. */
#pragma once

#include "base/json.h"

enum { ROW_MAX_READS = 2, ROW_MAX_OUTCOMES = 4 };

struct row_read {
    const char *operation; /* NULL finds the first read by the noun, and "" says that none fits */
    /* INPUT=PATH or INPUT='TEXT for each; a list is made where the model wants one, and an input
     * that comes again adds to it. The read is left out if a path has nothing. NULL passes on the
     * parameters that the two operations have in common. */
    const char *inputs;
    /* The paths of the things in the reply. "" is the reply itself, and NULL goes by the shape. */
    const char *part;
};

struct row_outcome {
    /* Tests that must all hold: PATH for true or present, PATH=PATTERN, or either after a "!". */
    const char *when;
    const char *text;
    bool is_recoverable;
    bool outlasts_undo; /* putting the setting back does not bring that back */
};

struct row {
    const char *service, *operations; /* patterns */
    /* {PATH} stands for a value, and {PATH:things} for a list, which is counted if it is long. */
    const char *sentence;
    /* The first finds the thing. The reply to the second only serves the tests of `outcomes`. */
    struct row_read reads[ROW_MAX_READS];
    const char *shows; /* the thing's members that tell a person what it is */
    /* PARAMETER, or PARAMETER=PATH in the thing, that is replaced as a whole. */
    const char *replaces;
    struct row_outcome outcomes[ROW_MAX_OUTCOMES]; /* what is lost; the first that holds is told */
    bool replaces_all;       /* what the request leaves out is removed from the thing */
    const char *empty_error; /* with this error, the read has found the thing and nothing to show */
};

/* Never NULL: an operation with no row has an empty one. */
const struct row *row_of(const char *service, const char *operation);
/* All rows, the last of which is empty. */
const struct row *rows_all(void);
/* NULL if there is nothing at that path. An empty path leads to the value itself. In a list on the
 * way, the first item counts that has the rest of the path, unless a number chooses one. */
json_t *row_value_at(json_t *value, const char *path);
/* `tests` are as `when` in struct row_outcome. They hold if there are none. */
bool row_tests_hold(const char *tests, json_t *parameters, json_t *now);
/* Whether a read's error says that there is no such thing. */
bool row_says_absent(const char *code);
/* NULL if none holds. */
const struct row_outcome *row_outcome_of(const struct row *row, json_t *parameters, json_t *now);
