/* The certificate authority that programs trust for their connections to the proxy. Each server has
 * one, which nothing outside its jails trusts. OpenSSL must have been loaded. */
#pragma once

#include <stdbool.h>

#include "net/openssl.h"

/* Makes a new authority. `certificate` gets its certificate as PEM, and `secret` all that
 * authority_open() needs. */
bool authority_create(int certificate, int secret);

/* Any thread may use it. It lasts as long as the process. */
struct authority;

/* NULL if the file holds no authority. */
struct authority *authority_open(int secret);
/* The server's side of a connection, which has no certificate yet. */
SSL *authority_new_connection(struct authority *authority);
/* Gives the connection a certificate for a name or an address. False if `host` is neither. */
bool authority_certify(struct authority *authority, SSL *tls, const char *host);
