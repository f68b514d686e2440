#include "net/authority.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"

/* macOS accepts no server's certificate that lasts more than 825 days. */
enum { DAY = 24 * 3600, LIFETIME = 800 * DAY };
enum { MAX_SECRET = 8 * KIB, MAX_HOST = 253, MAX_KEPT = 64 };

struct authority {
    X509 *certificate;
    EVP_PKEY *key, *host_key; /* all hosts' certificates are for the second */
    SSL_CTX *context;
    pthread_mutex_t lock;
    struct issued {
        char *host;
        X509 *certificate;
    } kept[MAX_KEPT];
    size_t oldest;
};

struct extension {
    int kind;
    const char *value; /* as in OpenSSL's configuration files; NULL ends a list */
};

static EVP_PKEY *new_key(void)
{
    EVP_PKEY_CTX *context = mem_check(openssl.EVP_PKEY_CTX_new_id(EVP_PKEY_EC, NULL));
    EVP_PKEY *key = NULL;
    if (openssl.EVP_PKEY_keygen_init(context) == 1 &&
        openssl.EVP_PKEY_CTX_ctrl_str(context, "ec_paramgen_curve", "P-256") == 1)
        openssl.EVP_PKEY_keygen(context, &key);
    openssl.EVP_PKEY_CTX_free(context);
    return key;
}

/* With no `issuer`, the certificate is its own. NULL on failure. */
static X509 *issue(const char *name, EVP_PKEY *key, const struct extension *extensions,
                   X509 *issuer, EVP_PKEY *issuer_key)
{
    X509 *made = mem_check(openssl.X509_new());
    issuer = issuer ? issuer : made;
    AUTO_FREE char *serial = text_random_id();
    bool is_whole =
        openssl.X509_set_version(made, 2) && openssl.X509_set_pubkey(made, key) &&
        openssl.ASN1_INTEGER_set_uint64(openssl.X509_get_serialNumber(made), text_hash(serial)) &&
        openssl.X509_gmtime_adj(openssl.X509_getm_notBefore(made), -DAY) &&
        openssl.X509_gmtime_adj(openssl.X509_getm_notAfter(made), LIFETIME) &&
        openssl.X509_NAME_add_entry_by_txt(openssl.X509_get_subject_name(made), "CN", MBSTRING_ASC,
                                           (const unsigned char *)name, -1, -1, 0) &&
        openssl.X509_set_issuer_name(made, openssl.X509_get_subject_name(issuer));
    X509V3_CTX context = {0};
    openssl.X509V3_set_ctx(&context, issuer, made, NULL, NULL, 0);
    for (; is_whole && extensions->value; extensions++) {
        X509_EXTENSION *extension =
            openssl.X509V3_EXT_conf_nid(NULL, &context, extensions->kind, extensions->value);
        is_whole = extension && openssl.X509_add_ext(made, extension, -1);
        openssl.X509_EXTENSION_free(extension);
    }
    if (is_whole && openssl.X509_sign(made, issuer_key, openssl.EVP_sha256()) > 0)
        return made;
    openssl.X509_free(made);
    return NULL;
}

/* With no `key`, only the certificate is written. */
static bool write_pem(int fd, X509 *certificate, EVP_PKEY *key)
{
    BIO *pem = mem_check(openssl.BIO_new(openssl.BIO_s_mem()));
    bool is_made = openssl.PEM_write_bio_X509(pem, certificate) &&
                   (!key || openssl.PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL));
    char *text = NULL;
    long len = openssl.BIO_ctrl(pem, BIO_CTRL_INFO, 0, &text);
    bool is_written = is_made && fd_write_all(fd, text, (size_t)len);
    openssl.BIO_free_all(pem);
    return is_written;
}

bool authority_create(int certificate, int secret)
{
    static const struct extension extensions[] = {
        {NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
        {NID_key_usage, "critical,keyCertSign"},
        {NID_subject_key_identifier, "hash"},
        {0},
    };
    EVP_PKEY *key = new_key();
    X509 *own = key ? issue("aws-mcp authority", key, extensions, NULL, key) : NULL;
    bool is_written = own && write_pem(secret, own, key) && write_pem(certificate, own, NULL);
    openssl.X509_free(own);
    openssl.EVP_PKEY_free(key);
    return is_written;
}

static SSL_CTX *new_context(void)
{
    SSL_CTX *context = mem_check(openssl.SSL_CTX_new(openssl.TLS_server_method()));
    openssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL);
    openssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, NULL);
    openssl.SSL_CTX_set_num_tickets(context, 0);
    openssl.SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION |
                                             SSL_OP_CIPHER_SERVER_PREFERENCE);
    /* The quickest comes first, since every byte of a transfer is encrypted once more. */
    openssl.SSL_CTX_set_ciphersuites(
        context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
    return context;
}

struct authority *authority_open(int secret)
{
    char text[MAX_SECRET];
    ssize_t len = pread(secret, text, sizeof text, 0);
    BIO *pem = mem_check(openssl.BIO_new(openssl.BIO_s_mem()));
    openssl.BIO_write(pem, text, (int)len);
    struct authority *authority = mem_alloc(sizeof *authority);
    authority->certificate = openssl.PEM_read_bio_X509(pem, NULL, NULL, NULL);
    authority->key = openssl.PEM_read_bio_PrivateKey(pem, NULL, NULL, NULL);
    openssl.BIO_free_all(pem);
    if (authority->certificate && authority->key && (authority->host_key = new_key())) {
        authority->context = new_context();
        pthread_mutex_init(&authority->lock, NULL);
        return authority;
    }
    openssl.X509_free(authority->certificate);
    openssl.EVP_PKEY_free(authority->key);
    free(authority);
    return NULL;
}

SSL *authority_new_connection(struct authority *authority)
{
    return mem_check(openssl.SSL_new(authority->context));
}

static X509 *issue_for(const struct authority *authority, const char *host)
{
    AUTO_FREE char *bare = text_slice(host + (*host == '['), strcspn(host + (*host == '['), "]"));
    struct in6_addr address;
    bool is_address = inet_pton(strchr(bare, ':') ? AF_INET6 : AF_INET, bare, &address) == 1;
    if (strlen(host) > MAX_HOST || (!is_address && !text_is_word(host, ".-_")))
        return NULL;
    AUTO_FREE char *name = text_format("%s:%s", is_address ? "IP" : "DNS", bare);
    const struct extension extensions[] = {
        {NID_subject_alt_name, name},
        {NID_key_usage, "critical,digitalSignature"},
        {NID_ext_key_usage, "serverAuth"},
        {NID_authority_key_identifier, "keyid"},
        {0},
    };
    return issue("aws-mcp proxy", authority->host_key, extensions, authority->certificate,
                 authority->key);
}

bool authority_certify(struct authority *authority, SSL *tls, const char *host)
{
    pthread_mutex_lock(&authority->lock);
    X509 *certificate = NULL;
    for (size_t i = 0; i < MAX_KEPT; i++)
        if (text_equal(authority->kept[i].host, host))
            certificate = authority->kept[i].certificate;
    if (!certificate && (certificate = issue_for(authority, host))) {
        struct issued *place = &authority->kept[authority->oldest++ % MAX_KEPT];
        free(place->host);
        openssl.X509_free(place->certificate);
        *place = (struct issued){text_copy(host), certificate};
    }
    bool is_set = certificate && openssl.SSL_use_certificate(tls, certificate) == 1 &&
                  openssl.SSL_use_PrivateKey(tls, authority->host_key) == 1;
    pthread_mutex_unlock(&authority->lock);
    return is_set;
}
