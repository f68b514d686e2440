/* How a client is to start the server. It will do so in a folder of its own choice, perhaps with a
 * short PATH and none of the shell's variables, so the entry depends on none of these. */
#pragma once

#include "app/app.h"

/* A zeroed struct is empty. */
struct config_entry {
    char *command;
    struct strv flags;    /* the settings */
    struct strv env;      /* NAME=value */
    struct strv left_out; /* names of variables that the server would heed, but may be secret */
    struct strv ambient;  /* names of others that it or a helper heeds, such as SSH_AUTH_SOCK */
    long timeout;         /* the server's, in seconds */
};

/* Fills it in from the settings and the environment, and logs what the user should
 * know of the paths that it chose. Returns NULL, or an allocated message. */
char *config_entry_build(struct config_entry *entry, const struct app *app);
/* A new list of the variables that the server needs and `env` does not hold, for a client that can
 * pass variables on by name. */
struct strv config_entry_names_to_pass(const struct config_entry *entry);
void config_entry_free(struct config_entry *entry);
