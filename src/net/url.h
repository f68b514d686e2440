/* URLs, as far as a client of HTTP needs them. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/strv.h"

enum { URL_HTTP_PORT = 80, URL_HTTPS_PORT = 443, URL_MAX_PORT = 65535 };

/* A zeroed struct is empty. */
struct url {
    bool is_secure;
    char *user_info; /* as it is written, or NULL */
    char *host;      /* in lower case; an IPv6 address keeps its brackets */
    int port;
    char *rest; /* the path and the query; may be empty */
};

/* Accepts http and https, with a host that is a plain name or an address. The caller frees `url` in
 * any case. */
bool url_parse(const char *text, struct url *url);
/* The host, and the port unless that is the usual one, as in a Host header. Allocated. */
char *url_authority(const struct url *url);
/* The path and the query, as in a request line. Allocated. */
char *url_target(const struct url *url);
/* The URL with the same scheme, host and port, and this target. Allocated. */
char *url_with_target(const struct url *url, const char *target);
/* Whether a host is this machine by its very name or address. */
bool url_is_loopback(const char *host);
void url_free(struct url *url);
#define AUTO_URL __attribute__((cleanup(url_free))) struct url

/* Adds `text` with all but letters, digits, "-._~" and the `kept` characters percent-encoded. */
void url_encode(struct buf *out, const char *text, const char *kept);
/* Allocated. An encoded NUL becomes U+FFFD, so that it cannot hide what follows. */
char *url_decode(const char *text, size_t len);
