#include "gateway/signing.h"

#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/strv.h"
#include "base/text.h"
#include "net/openssl.h"

enum { DIGEST_SIZE = 32, MAX_DER_SIGNATURE = 80 };

struct digest {
    unsigned char bytes[DIGEST_SIZE];
};

static char *to_hex(const unsigned char *bytes, size_t len)
{
    struct buf hex = {0};
    for (size_t i = 0; i < len; i++)
        buf_printf(&hex, "%02x", bytes[i]);
    return buf_take(&hex);
}

char *signing_hash(const char *bytes, size_t len)
{
    struct digest digest;
    if (!openssl.EVP_Digest(bytes, len, digest.bytes, NULL, openssl.EVP_sha256(), NULL))
        abort();
    return to_hex(digest.bytes, DIGEST_SIZE);
}

static struct digest hmac(const void *key, size_t key_len, const char *bytes, size_t len)
{
    struct digest digest;
    mem_check(openssl.HMAC(openssl.EVP_sha256(), key, (int)key_len, (const unsigned char *)bytes,
                           len, digest.bytes, NULL));
    return digest;
}

/* Each part of the scope, and at last the text, is signed with the result of the step before. */
static char *sign_symmetric(const struct signing_input *input)
{
    AUTO_STRV steps = strv_split(input->scope, "/");
    strv_add(&steps, input->text);
    AUTO_FREE char *first_key = text_format("AWS4%s", input->secret);
    struct digest key = hmac(first_key, strlen(first_key), steps.items[0], strlen(steps.items[0]));
    for (size_t i = 1; i < steps.count; i++)
        key = hmac(key.bytes, DIGEST_SIZE, steps.items[i], strlen(steps.items[i]));
    return to_hex(key.bytes, DIGEST_SIZE);
}

/* The private number of the P-256 key: NIST SP 800-108 in counter mode, tried until the result is
 * at most the curve's order minus two, and then raised by one. */
static struct digest derive_number(const struct signing_input *input)
{
    static const unsigned char limit[DIGEST_SIZE] =
        "\xFF\xFF\xFF\xFF\x00\x00\x00\x00\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xBC\xE6\xFA\xAD\xA7\x17"
        "\x9E\x84\xF3\xB9\xCA\xC2\xFC\x63\x25\x4F";
    AUTO_FREE char *key = text_format("AWS4A%s", input->secret);
    struct digest number;
    char attempt = 0;
    do {
        AUTO_BUF fixed = {0};
        buf_add(&fixed, "\0\0\0\1", 4);
        buf_add(&fixed, SIGNING_V4A, sizeof SIGNING_V4A);
        buf_add_text(&fixed, input->key_id);
        buf_add_char(&fixed, ++attempt);
        buf_add(&fixed, "\0\0\1\0", 4);
        number = hmac(key, strlen(key), fixed.data, fixed.len);
    } while (memcmp(number.bytes, limit, DIGEST_SIZE) > 0);
    for (size_t i = DIGEST_SIZE; i-- > 0 && ++number.bytes[i] == 0;)
        continue;
    return number;
}

/* By way of RFC 5915's form, which every version of OpenSSL reads with the same call. */
static EVP_PKEY *derive_key(const struct signing_input *input)
{
    static const char before[] = "\x30\x31\x02\x01\x01\x04\x20";
    static const char curve[] = "\xA0\x0A\x06\x08\x2A\x86\x48\xCE\x3D\x03\x01\x07";
    struct digest number = derive_number(input);
    AUTO_BUF der = {0};
    buf_add(&der, before, sizeof before - 1);
    buf_add(&der, number.bytes, DIGEST_SIZE);
    buf_add(&der, curve, sizeof curve - 1);
    const unsigned char *at = (const unsigned char *)der.data;
    return mem_check(openssl.d2i_PrivateKey(EVP_PKEY_EC, NULL, &at, (long)der.len));
}

static char *sign_asymmetric(const struct signing_input *input)
{
    EVP_PKEY *key = derive_key(input);
    EVP_MD_CTX *context = mem_check(openssl.EVP_MD_CTX_new());
    unsigned char signature[MAX_DER_SIGNATURE];
    size_t len = sizeof signature;
    if (openssl.EVP_DigestSignInit(context, NULL, openssl.EVP_sha256(), NULL, key) != 1 ||
        openssl.EVP_DigestSign(context, signature, &len, (const unsigned char *)input->text,
                               strlen(input->text)) != 1)
        abort();
    openssl.EVP_MD_CTX_free(context);
    openssl.EVP_PKEY_free(key);
    return to_hex(signature, len);
}

char *signing_sign(const struct signing_input *input)
{
    return input->is_asymmetric ? sign_asymmetric(input) : sign_symmetric(input);
}

static bool verify_asymmetric(const struct signing_input *input, const char *hex)
{
    AUTO_BUF signature = {0};
    for (const char *at = hex; at[0] && at[1]; at += 2)
        buf_add_char(&signature, (char)strtol((char[]){at[0], at[1], '\0'}, NULL, 16));
    EVP_PKEY *key = derive_key(input);
    EVP_MD_CTX *context = mem_check(openssl.EVP_MD_CTX_new());
    bool holds =
        openssl.EVP_DigestVerifyInit(context, NULL, openssl.EVP_sha256(), NULL, key) == 1 &&
        openssl.EVP_DigestVerify(context, (const unsigned char *)buf_text(&signature),
                                 signature.len, (const unsigned char *)input->text,
                                 strlen(input->text)) == 1;
    openssl.EVP_MD_CTX_free(context);
    openssl.EVP_PKEY_free(key);
    return holds;
}

bool signing_verify(const struct signing_input *input, const char *signature)
{
    if (input->is_asymmetric)
        return verify_asymmetric(input, signature);
    AUTO_FREE char *expected = sign_symmetric(input);
    return strlen(signature) == strlen(expected) &&
           openssl.CRYPTO_memcmp(signature, expected, strlen(expected)) == 0;
}
