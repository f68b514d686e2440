/* The clients that `aws-mcp config` knows, and the form in which each takes a server. */
#pragma once

#include "commands/config/entry.h"

struct config_client {
    const char *name;  /* as it is typed */
    const char *title; /* as it is written in a sentence */
    const char *where; /* a sentence that says where the text goes */
    /* What starts a variable that the client replaces in its configuration, or NULL. */
    const char *const *variable_marks;
    /* Each is NULL, or a clause that starts a sentence of advice. The first says that the client
     * lacks MCP's elicitation. The second says when it has that, but answers no by itself. */
    const char *cannot_ask, *may_decline;
    long longest_wait; /* for a call, in seconds, whatever the entry says; 0 if it has no limit */
    bool is_desktop;   /* it is not started from a shell */
    /* Its entry has the names from config_entry_names_to_pass(), and the client hands the server
     * those variables from its own environment. */
    bool passes_by_name;
    /* Adds the text to paste, for an entry that has passed config_client_check(). */
    void (*write)(const struct config_entry *entry, struct buf *out);
};

/* NULL if there is none of that name. */
const struct config_client *config_client_find(const char *name);
/* "a, b or c", allocated. */
char *config_client_names(void);
/* Returns NULL if each word of the entry would reach the server as it is, or else an allocated
 * message. */
char *config_client_check(const struct config_client *client, const struct config_entry *entry);
