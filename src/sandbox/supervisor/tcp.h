/* A jail's TCP socket is never connected to the address that it names. For the proxy's address, and
 * for the ports on loopback that the policy lists, it is connected to a listener that is made for
 * that one connection. The server gets the other end. */
#pragma once

#include <netinet/in.h>

#include "sandbox/supervisor/jail.h"

union tcp_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* As in a URL, such as 127.0.0.1:80 or [::1]:80. Allocated. */
char *tcp_address_text(const union tcp_address *address);
/* `copy` is the supervisor's own of the caller's socket, or -1 if that is in use already. Returns a
 * result for caller_answer(). */
int tcp_connect(struct jail *jail, const struct caller *caller, int copy,
                const union tcp_address *wanted);
