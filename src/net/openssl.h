/* The functions of OpenSSL that the gateway calls. A build has one of two ways to find them:
 *
 * openssl_loaded.c  loads the system's library, in the gateway alone. Linked in the usual way, it
 *                   would slow every start of this program, as for each `aws` in a script.
 * openssl_linked.c  takes them from a static library, which costs nothing until it is used. */
#pragma once

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#define OPENSSL_FUNCTIONS(X)                                                                       \
    X(ASN1_INTEGER_set_uint64)                                                                     \
    X(BIO_ctrl)                                                                                    \
    X(BIO_free_all)                                                                                \
    X(BIO_new)                                                                                     \
    X(BIO_new_socket)                                                                              \
    X(BIO_new_ssl)                                                                                 \
    X(BIO_next)                                                                                    \
    X(BIO_push)                                                                                    \
    X(BIO_read)                                                                                    \
    X(BIO_s_mem)                                                                                   \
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
    X(EVP_PKEY_CTX_ctrl_str)                                                                       \
    X(EVP_PKEY_CTX_free)                                                                           \
    X(EVP_PKEY_CTX_new_id)                                                                         \
    X(EVP_PKEY_free)                                                                               \
    X(EVP_PKEY_keygen)                                                                             \
    X(EVP_PKEY_keygen_init)                                                                        \
    X(EVP_sha256)                                                                                  \
    X(HMAC)                                                                                        \
    X(PEM_read_bio_PrivateKey)                                                                     \
    X(PEM_read_bio_X509)                                                                           \
    X(PEM_write_bio_PrivateKey)                                                                    \
    X(PEM_write_bio_X509)                                                                          \
    X(SSL_CTX_ctrl)                                                                                \
    X(SSL_CTX_free)                                                                                \
    X(SSL_CTX_load_verify_locations)                                                               \
    X(SSL_CTX_new)                                                                                 \
    X(SSL_CTX_set_ciphersuites)                                                                    \
    X(SSL_CTX_set_num_tickets)                                                                     \
    X(SSL_CTX_set_options)                                                                         \
    X(SSL_CTX_set_verify)                                                                          \
    X(SSL_CTX_up_ref)                                                                              \
    X(SSL_accept)                                                                                  \
    X(SSL_ctrl)                                                                                    \
    X(SSL_free)                                                                                    \
    X(SSL_get0_param)                                                                              \
    X(SSL_get_error)                                                                               \
    X(SSL_get_rbio)                                                                                \
    X(SSL_get_servername)                                                                          \
    X(SSL_get_verify_result)                                                                       \
    X(SSL_get_wbio)                                                                                \
    X(SSL_new)                                                                                     \
    X(SSL_read)                                                                                    \
    X(SSL_set_bio)                                                                                 \
    X(SSL_set_cert_cb)                                                                             \
    X(SSL_shutdown)                                                                                \
    X(SSL_use_PrivateKey)                                                                          \
    X(SSL_use_certificate)                                                                         \
    X(SSL_write)                                                                                   \
    X(TLS_client_method)                                                                           \
    X(TLS_server_method)                                                                           \
    X(X509V3_EXT_conf_nid)                                                                         \
    X(X509V3_set_ctx)                                                                              \
    X(X509_EXTENSION_free)                                                                         \
    X(X509_NAME_add_entry_by_txt)                                                                  \
    X(X509_VERIFY_PARAM_set1_host)                                                                 \
    X(X509_VERIFY_PARAM_set1_ip_asc)                                                               \
    X(X509_VERIFY_PARAM_set_hostflags)                                                             \
    X(X509_add_ext)                                                                                \
    X(X509_free)                                                                                   \
    X(X509_get_serialNumber)                                                                       \
    X(X509_get_subject_name)                                                                       \
    X(X509_getm_notAfter)                                                                          \
    X(X509_getm_notBefore)                                                                         \
    X(X509_gmtime_adj)                                                                             \
    X(X509_new)                                                                                    \
    X(X509_set_issuer_name)                                                                        \
    X(X509_set_pubkey)                                                                             \
    X(X509_set_version)                                                                            \
    X(X509_sign)                                                                                   \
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
