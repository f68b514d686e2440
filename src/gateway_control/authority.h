/* The server's hold on the proxy's certificate authority (net/authority.h). A process of its own
 * makes it, and its key is in a file with no name, which only gateways are given and the server
 * never reads. So every gateway of this server has the same one. */
#pragma once

#include "aws/launch_plan.h"
#include "proc/child.h"

/* Start with AUTHORITY_FILES_EMPTY. Read-only to others. */
struct authority_files {
    char *certificate; /* as PEM */
    int secret;
};
#define AUTHORITY_FILES_EMPTY ((struct authority_files){.secret = -1})

/* Makes it unless it is there, and waits the few milliseconds that this takes. On failure it stays
 * empty, and no gateway could start either. */
void authority_files_make(struct authority_files *files, struct spawner *spawner,
                          const struct launch_plan *plan);
void authority_files_free(struct authority_files *files);
