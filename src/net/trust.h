/* TLS settings for each CA bundle in use. Reading a bundle takes longer than a request, so it is
 * read again only when the file has changed. Any thread may call this. */
#pragma once

#include "net/openssl.h"

struct trust;

struct trust *trust_new(void);
/* The caller releases it with SSL_CTX_free(). NULL if the file cannot be read, or holds no
 * certificate. */
SSL_CTX *trust_context(struct trust *trust, const char *ca_file);
