/* The part of a call's output that goes into a result. */
#pragma once

#include "output/capture.h"

/* Besides the number of characters, which is the size of the capture's window. */
struct shown_rules {
    size_t max_tokens;  /* SIZE_MAX for any number */
    bool compacts_json; /* also where it would fit as it is */
};

/* Why the text is not the exact bytes. The last that applies counts. */
enum shown_loss {
    SHOWN_WHOLE,
    SHOWN_REDRAWN,   /* a carriage return replaced a line */
    SHOWN_IN_PARTS,  /* shown_so_far() has given its start */
    SHOWN_COMPACTED, /* so that it would fit */
    SHOWN_CUT,
    SHOWN_NOT_TEXT,
};

struct shown {
    char *text;
    enum shown_loss loss;
    bool is_cut;
    char *outline; /* of JSON that is cut, or NULL */
    char *path;    /* of the file with all the bytes, if there is a loss; or NULL */
    uint64_t total_bytes;
};

/* While the call runs: takes the text that is new since the last time, and returns it allocated.
 * `*has_more` says whether some had to wait. A line that is being redrawn, and output that is not
 * text, always wait. */
char *shown_so_far(struct capture *capture, struct shown_rules rules, bool *has_more);
/* When it has ended: takes all that is left. Returns NULL, or an allocated message if the bytes
 * needed a file and could not have one. */
char *shown_at_end(struct capture *capture, struct shown_rules rules, struct shown *shown);
void shown_free(struct shown *shown);
