/* What the index says about each command for one query. It gathers facts; score.h weighs them. */
#pragma once

#include "search/index_reader.h"
#include "search/query.h"

/* How a query refers to a service, from the weakest to the strongest. */
enum naming {
    NAMING_NONE,
    NAMING_ORDINARY_WORD, /* "backup", which may not mean AWS Backup */
    NAMING_RELATIVE,      /* "bedrock", for bedrock-runtime */
    NAMING_IN_CONTEXT,    /* the "s3" of "export logs to s3" */
    NAMING_DIRECT,
    NAMING_COUNT
};

struct command_evidence {
    /* For each concept and field, the first of its terms that is there, from 1. 0 for none. */
    unsigned char (*terms)[FIELD_COUNT];
    bool is_found; /* if not, the rest is unset */
    unsigned char prominence, popularity, service_popularity, naming;
};

struct evidence {
    struct command_evidence *commands; /* by number */
    /* For each concept, the share of all commands that have it in their name or summary. */
    double frequencies[QUERY_MAX_CONCEPTS];
    unsigned char (*storage)[FIELD_COUNT];
};

void evidence_gather(struct evidence *evidence, struct index_reader *reader,
                     const struct query *query);
void evidence_free(struct evidence *evidence);
