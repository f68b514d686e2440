/* The server's hold on the proxy's certificate authority (net/authority.h). A process of its own
 * makes it, and its key is in a file with no name, which only gateways are given and the server
 * never reads. So every gateway of this server has the same one. */
#pragma once

#include "aws/launch_basis.h"
#include "proc/child.h"

/* A zeroed struct is empty. Read-only to others. */
struct authority_files {
    char *certificate; /* as PEM */
    bool is_being_made;
    int secret, makers_output; /* open only with a certificate, or while it is being made */
    struct process *maker;     /* NULL once it has ended */
};

/* Begins to make it, unless that has been done. */
void authority_files_begin(struct authority_files *files, struct spawner *spawner,
                           const struct launch_basis *basis);
/* Likewise, and waits the few milliseconds that this takes. On failure it stays empty, and no
 * gateway could start either. */
void authority_files_make(struct authority_files *files, struct spawner *spawner,
                          const struct launch_basis *basis);
/* The spawner is not idle before this. */
void authority_files_free(struct authority_files *files);
