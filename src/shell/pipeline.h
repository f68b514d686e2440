/* A command line as stages, split as bash would split it. */
#pragma once

#include <stdbool.h>

#include "base/mem.h"
#include "base/strv.h"

enum { PIPELINE_MAX_STAGES = 64, PIPELINE_MAX_BYTES = 2 * MIB };

enum stage_errors { ERRORS_APART, ERRORS_TO_OUTPUT, ERRORS_DISCARDED };

struct stage {
    struct strv assignments; /* NAME=value */
    struct strv argv;        /* never empty */
    enum stage_errors errors;
};

struct pipeline {
    size_t count;
    struct stage *stages;
};

/* Fills a zeroed `pipeline`, which the caller frees in any case. Returns NULL, or an allocated
 * message that names what was refused. */
char *pipeline_parse(struct pipeline *pipeline, const char *command, const char *home);
/* Adds an empty stage. Earlier pointers to stages are no longer valid. */
struct stage *pipeline_add_stage(struct pipeline *pipeline);
void pipeline_free(struct pipeline *pipeline);
