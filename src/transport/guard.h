/* Who may talk to the HTTP transports. */
#pragma once

#include <stdbool.h>

#include "base/strv.h"
#include "net/http_status.h"

/* Entries are names, with a port if only that one is meant, or "*". An origin may have a scheme.
 * The loopback names are always allowed. */
struct guard {
    const char *token; /* NULL if none is needed */
    const struct strv *hosts, *origins;
};

/* Each is NULL if the request lacks it. */
struct guard_headers {
    const char *host, *origin, *authorization;
};

struct guard_refusal {
    enum http_status status; /* 0 lets the request in */
    const char *message;
};

struct guard_refusal guard_check(const struct guard *guard, const struct guard_headers *headers);
/* Whether an address or name, without a port, means this machine alone. */
bool guard_is_loopback(const char *host);
/* A header's value without the spaces round it, and decoded if it is in MCP's =?base64?...?= form.
 * Allocated; NULL for NULL and for a broken encoding. */
char *guard_decode_header(const char *value);
