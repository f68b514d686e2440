/* What the plugin reports about a run: one JSON object on each line, with the kind under "event".
 * plugin/channel.py sends them. They come from inside the CLI's jail, so nothing in them is
 * trusted to be well formed. */
#pragma once

#include "base/fd.h"
#include "base/json.h"

enum plugin_event {
    PLUGIN_READY,         /* a spare or the fork server has loaded, and waits */
    PLUGIN_STARTED,       /* the plugin is loaded, and this process takes the command */
    PLUGIN_COMMAND,       /* question: the command line is parsed; may it act? */
    PLUGIN_CONFIRM,       /* question: an input has ended; is the command still wanted? */
    PLUGIN_NEEDS_CLEANUP, /* if it is stopped, it has files and uploads to remove */
    PLUGIN_FINDING,       /* an error that it met, or a likely mistake; plugin/findings.py */
    PLUGIN_REQUEST, /* an unsealed request that is no change, or its failure; audit/operations.h */
    PLUGIN_CHANGE,  /* question: likewise for a change; is it in the journal? */
    PLUGIN_CHANGED, /* how that change has ended */
    PLUGIN_HELPER,  /* question: run this in the tool jail; did it succeed? */
    PLUGIN_ENDED,
};

enum run_result {
    RUN_FAILED,
    RUN_SUCCEEDED,
    RUN_BAD_USAGE, /* the CLI rejected the command line */
    RUN_NO_MATCH,  /* `s3 ls` found nothing */
    RUN_CUT_SHORT, /* nothing went wrong but that the reader of its output had had enough */
};

/* A string that was not reported is NULL. */
struct plugin_report {
    enum plugin_event event;
    json_t *facts; /* the whole line, which holds the strings below; all that PLUGIN_REQUEST has */

    /* PLUGIN_READY and PLUGIN_STARTED */
    const char *version; /* of the CLI and its models */
    const char *ca_file; /* the CLI's own bundle */

    /* PLUGIN_COMMAND */
    const char *profile;
    const char *access_key_id; /* if keys in variables are to sign, in place of the profile's */
    struct strv path;          /* such as "s3", "sync", with aliases expanded; empty if unknown */
    size_t *hidden;            /* the indexes of the secret words in argv; NULL if unknown */
    size_t hidden_count;
    bool inputs[FD_NUMBER_LIMIT]; /* the descriptors that it may wait to read from */

    /* PLUGIN_READY, if the spare could load only the CLI's modules */
    const char *reason;

    /* PLUGIN_FINDING */
    const char *finding, *detail;

    /* PLUGIN_HELPER, for session-manager-plugin */
    struct strv argv, variables; /* the first word is the program's path */

    /* PLUGIN_ENDED */
    int code;
    enum run_result result;
    const char *unseen_error; /* why it failed, if it could not print that */
    const char *problem;      /* why it could not take the command on */
    bool orphans;             /* it has left processes behind, and waits to be killed with them */
    bool stays;               /* it waits for another command */
};

/* Fills a zeroed `report`, which the caller frees in any case. False if the line is no report. */
bool plugin_report_parse(const char *line, size_t len, struct plugin_report *report);
void plugin_report_free(struct plugin_report *report);
