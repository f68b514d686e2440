/* The system call filter of both Linux backends. It closes what a file policy cannot: sockets,
 * tracing, key rings, namespaces and the terminal. */
#pragma once

#include "sandbox/backend.h"

/* The BPF program for a jail with the network, the proxy or neither, compiled once and kept in
 * `sandbox`. NULL and errno on failure. */
const struct buf *seccomp_filter_for(struct sandbox *sandbox, const struct sandbox_policy *policy,
                                     enum supervisor_scope scope);
/* Puts this process under it. Unless `to_keeper` is -1, that socket is sent the descriptor on which
 * the supervisor hears of the calls that the filter holds. False and errno on failure. */
bool seccomp_filter_enter(const struct buf *filter, int to_keeper);
