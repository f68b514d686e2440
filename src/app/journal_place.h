/* Where a server has its journal. That is the state folder, unless it cannot be written, or
 * commands could read the saved values there or forge them. Then the journal lasts only as long as
 * the server. */
#pragma once

#include <event2/event.h>

#include "base/scratch.h"
#include "journal/journal.h"
#include "sandbox/policy.h"

/* The server's loop stands still while it waits for the journal. */
enum { JOURNAL_PLACE_PATIENCE_MS = 2000 };

/* A zeroed struct has no journal. */
struct journal_place {
    const char *saves; /* AWS_MCP_UNDO, which the owner sets; "off" if no folder is closed */
    char *folder;
    struct journal *journal;
    char *why_temporary; /* a sentence, if it does not last */
    struct scratch *scratch;
    struct event *tidy;
};

struct journal_place_options {
    struct event_base *base;
    const char *lasting, *private;         /* the folder to use, and the server's own */
    const struct sandbox_policy *commands; /* what they may touch; NULL if none will run */
    bool guards_tmp;                       /* they have only their own entries in /tmp */
};

/* Whether commands could read or change the lasting one. */
bool journal_place_is_open(const struct journal_place_options *options);
/* It also has what is past its time removed, soon and then every hour. */
void journal_place_open(struct journal_place *place, const struct journal_place_options *options);
void journal_place_close(struct journal_place *place);
