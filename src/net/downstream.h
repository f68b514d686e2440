/* The connection to a client of the gateway, plain or with TLS. It trusts nothing about its socket,
 * of which the client may hold a copy. It belongs to one thread at a time. */
#pragma once

#include "base/buf.h"
#include "net/authority.h"
#include "net/wait.h"

/* The owner sets the first two, and zeroes the rest. */
struct downstream {
    int fd;           /* stays the owner's */
    int cancel;       /* as in struct wait_limit */
    struct buf input; /* what has been read, and not yet used */
    SSL *tls;
};

enum downstream_state { DOWNSTREAM_HAS_MORE, DOWNSTREAM_IS_QUIET, DOWNSTREAM_HAS_ENDED };

/* Adds to `input` what has arrived, without waiting. After DOWNSTREAM_IS_QUIET, wait for `fd`. */
enum downstream_state downstream_read_now(struct downstream *client);
/* Waits for some bytes, and adds them to `input`. False at the end, or after `ms` of silence. */
bool downstream_read(struct downstream *client, int ms);
/* False if the client has gone, or the wait was cancelled. */
bool downstream_write(struct downstream *client, const char *bytes, size_t len);
/* Whether `input` starts as a TLS handshake does. */
bool downstream_wants_tls(const struct downstream *client);
/* Completes the handshake that begins in `input`, as the host that the client names, or else as
 * `host`. False if that fails, or the client is silent for `ms`. */
bool downstream_start_tls(struct downstream *client, struct authority *authority, const char *host,
                          int ms);
/* Tells the client that nothing more will come. */
void downstream_end_output(struct downstream *client);
void downstream_free(struct downstream *client);
