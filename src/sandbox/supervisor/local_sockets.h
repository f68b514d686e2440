/* Local sockets, as between Terraform and its providers. All calls of a server share a TMPDIR, so a
 * jail may connect only to a socket on which it listens itself.
 *
 * `copy` is the supervisor's own descriptor for the caller's socket. Each function returns a result
 * for caller_answer(). */
#pragma once

#include "sandbox/supervisor/jail.h"

int local_sockets_bind(struct jail *jail, const struct caller *caller, const char *path);
int local_sockets_listen(struct jail *jail, const struct caller *caller, int copy, int backlog);
/* `copy` is -1 if the socket is in use already. */
int local_sockets_connect(struct jail *jail, const struct caller *caller, int copy,
                          const char *path);
