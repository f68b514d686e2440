/* Tries an entry before it is printed, so that no one pastes a server that does not start. */
#pragma once

#include "commands/config/entry.h"

struct config_rehearsal {
    char *problem;        /* allocated; NULL if the server starts and runs the CLI */
    int code;             /* the exit code that goes with the problem */
    struct strv warnings; /* what the grants give away */
};

/* Opens a second app with the entry's arguments, and has it run `aws --version`. Nothing is sent to
 * AWS or written to the audit log. */
struct config_rehearsal config_rehearse(const struct app *app, const struct config_entry *entry);
void config_rehearsal_free(struct config_rehearsal *rehearsal);
