/* The mathematics of AWS's signatures: SigV4 with HMAC, and SigV4a with ECDSA. OpenSSL must have
 * been loaded. Whatever returns `char *` allocates it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SIGNING_V4 "AWS4-HMAC-SHA256"
#define SIGNING_V4A "AWS4-ECDSA-P256-SHA256"

struct signing_input {
    bool is_asymmetric;
    const char *key_id, *secret;
    const char *scope; /* day, region (not for SigV4a), service and "aws4_request", with slashes */
    const char *text;  /* the string to sign */
};

/* SHA-256, in hexadecimal. */
char *signing_hash(const char *bytes, size_t len);
/* In hexadecimal. */
char *signing_sign(const struct signing_input *input);
bool signing_verify(const struct signing_input *input, const char *signature);
