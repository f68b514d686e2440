/* Writing a change to the journal. Both functions return NULL, or an allocated message. */
#pragma once

#include "journal/journal.h"

#define CHANGE_UNKNOWN "may have changed" /* until its reply has come, and if none says more */
#define CHANGE_DONE "changed"
#define CHANGE_FAILED "not changed"
#define CHANGE_URL "url given out" /* presigned, for whoever gets it to send */

/* It owns nothing. */
struct change {
    json_int_t id;  /* set by changes_add() */
    json_t *run;    /* as from audit_describe() */
    json_t *report; /* as audit/operations.h describes it, with any error */
    const char *account;
    const char *outcome;
    const char *why_final; /* what undo cannot put back; or NULL */
    const char *made_by;   /* a tool that keeps a state of its own; or NULL */
    bool may_move_data;    /* it deletes, after its call has read data */
    json_t *things;        /* as gateway/undo/things.h describes them; or NULL */
};

/* With a problem, nothing was written, and the change must not be sent. */
char *changes_add(struct journal *journal, struct change *change);
/* Writes its report, outcome, why_final and things again, now that more is known. */
char *changes_update(struct journal *journal, const struct change *change);
/* The outcome that a report with an "error" stands for. */
const char *changes_outcome_of_error(const json_t *report);
