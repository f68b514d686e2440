/* The functions of OpenSSL that the gateway calls. A build has one of two ways to find them:
 *
 * openssl_loaded.c  loads the system's library, in the gateway alone. Linked in the usual way, it
 *                   would slow every start of this program, as for each `aws` in a script.
 * openssl_linked.c  takes them from a static library, which costs nothing until it is used. */
#pragma once

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#define OPENSSL_FUNCTIONS(X)                                                                       \
    X(BIO_ctrl)                                                                                    \
    X(BIO_free_all)                                                                                \
    X(BIO_new_socket)                                                                              \
    X(BIO_new_ssl)                                                                                 \
    X(BIO_push)                                                                                    \
    X(BIO_read)                                                                                    \
    X(BIO_test_flags)                                                                              \
    X(BIO_write)                                                                                   \
    X(CRYPTO_memcmp)                                                                               \
    X(ERR_clear_error)                                                                             \
    X(ERR_get_error)                                                                               \
    X(ERR_reason_error_string)                                                                     \
    X(EVP_Digest)                                                                                  \
    X(EVP_DigestSign)                                                                              \
    X(EVP_DigestSignInit)                                                                          \
    X(EVP_DigestVerify)                                                                            \
    X(EVP_DigestVerifyInit)                                                                        \
    X(EVP_EncodeBlock)                                                                             \
    X(EVP_MD_CTX_free)                                                                             \
    X(EVP_MD_CTX_new)                                                                              \
    X(EVP_PKEY_free)                                                                               \
    X(EVP_sha256)                                                                                  \
    X(HMAC)                                                                                        \
    X(SSL_CTX_ctrl)                                                                                \
    X(SSL_CTX_free)                                                                                \
    X(SSL_CTX_load_verify_locations)                                                               \
    X(SSL_CTX_new)                                                                                 \
    X(SSL_CTX_set_options)                                                                         \
    X(SSL_CTX_set_verify)                                                                          \
    X(SSL_CTX_up_ref)                                                                              \
    X(SSL_ctrl)                                                                                    \
    X(SSL_get0_param)                                                                              \
    X(SSL_get_verify_result)                                                                       \
    X(TLS_client_method)                                                                           \
    X(X509_VERIFY_PARAM_set1_host)                                                                 \
    X(X509_VERIFY_PARAM_set1_ip_asc)                                                               \
    X(X509_VERIFY_PARAM_set_hostflags)                                                             \
    X(X509_verify_cert_error_string)                                                               \
    X(d2i_PrivateKey)

struct openssl {
#define OPENSSL_MEMBER(name) __typeof__(name) *(name);
    OPENSSL_FUNCTIONS(OPENSSL_MEMBER)
};

/* Each function under its own name, once openssl_load() has succeeded. */
extern struct openssl openssl;

/* Call before any thread starts. Returns NULL, or an allocated message. */
char *openssl_load(void);
