/* One `aws` command as it travels on a socket: from the shim to the server, and from the server to
 * the warm CLI. In the machine's byte order:
 *
 *   six 32-bit words   magic, size of all, umask, descriptors, arguments, variables
 *   one word each      the number that each attached descriptor is to have
 *   strings with NULs  the folder, the arguments, the NAME=value variables
 */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/fd.h"
#include "base/mem.h"
#include "base/strv.h"

/* In the tool jail, the socket over which a shim sends one end of a pair of its own. It is above
 * what scripts pick by hand and below where bash puts <(...). */
enum { WIRE_CHANNEL_FD = 41 };
/* The byte that comes with that socket says who sends it. After the welcome below, Python's socket
 * is a feed, as in sandbox/feed.h. */
enum { WIRE_FROM_SHIM = '+', WIRE_FROM_PYTHON = 'p' };
/* Where it is set, it has the path of a socket to which a shim can connect instead. */
#define WIRE_SOCKET_VARIABLE "_AWS_MCP_BROKER"
enum { WIRE_MAX_BYTES = 4 * MIB, WIRE_MAX_STRINGS = 200000 };

/* What the server sends a shim: this byte, when it has the socket; a NUL-terminated notice for its
 * stderr, when it has the request; and at the end a second one and a byte with the exit status. */
enum { WIRE_WELCOME = '+' };

/* What a shim sends after the first notice, when Ctrl-Z stops it and when it is continued. */
enum { WIRE_PAUSED = 'z', WIRE_CONTINUED = 'c' };

struct wire_request {
    char *folder;
    struct strv argv;
    struct strv env;
    mode_t umask;
    struct fd_map fds;
};

void wire_encode(const struct wire_request *request, struct buf *message);

enum wire_status { WIRE_COMPLETE, WIRE_INCOMPLETE, WIRE_TOO_LARGE, WIRE_MALFORMED };
/* Trusts nothing in the message. `request` is zeroed but for `fds.count` and `fds.here`, the
 * descriptors that came with it. */
enum wire_status wire_decode(const char *message, size_t len, struct wire_request *request);
/* Also closes the descriptors. */
void wire_request_free(struct wire_request *request);
