/* The part of a call's output that goes into a result. */
#pragma once

#include "output/capture.h"

/* Besides the number of characters, which is the size of the capture's window. */
struct shown_rules {
    size_t max_bytes;   /* as budget.h counts them; SIZE_MAX for any number */
    bool compacts_json; /* also where it would fit as it is */
};

/* Why the text is not the exact bytes. Any number of these can apply. */
enum shown_loss {
    SHOWN_IN_PARTS = 1 << 0, /* shown_so_far() has given its start */
    SHOWN_NOT_TEXT = 1 << 1,
    SHOWN_COMPACTED = 1 << 2, /* so that it would fit */
    SHOWN_CUT = 1 << 3,
};

/* What a part of the output has left for later. */
enum shown_backlog { BACKLOG_NONE, BACKLOG_TEXT, BACKLOG_BINARY };

struct shown {
    char *text;
    unsigned losses;     /* a set of enum shown_loss */
    size_t lines_before; /* that shown_so_far() has given */
    char *outline;       /* of all the JSON, if the text is cut; or NULL */
    char *path;          /* of the file with all the bytes, if there is a loss; or NULL */
    uint64_t total_bytes;
};

/* While the call runs: takes the text that is new since the last time, and returns it allocated.
 * A line that is being redrawn waits until it is finished, and output that is not text until the
 * end. */
char *shown_so_far(struct capture *capture, struct shown_rules rules, enum shown_backlog *backlog);
/* When it has ended: takes all that is left. Returns NULL, or an allocated message if the bytes
 * needed a file and could not have one. */
char *shown_at_end(struct capture *capture, struct shown_rules rules, struct shown *shown);
void shown_free(struct shown *shown);
