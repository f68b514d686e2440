#include "net/trust.h"

#include <pthread.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_BUNDLES = 4 };

struct trust {
    pthread_mutex_t lock;
    struct bundle {
        char *version;
        SSL_CTX *context;
    } bundles[MAX_BUNDLES];
    size_t oldest;
};

struct trust *trust_new(void)
{
    struct trust *trust = mem_alloc(sizeof *trust);
    pthread_mutex_init(&trust->lock, NULL);
    return trust;
}

static SSL_CTX *make_context(const char *ca_file)
{
    SSL_CTX *context = mem_check(openssl.SSL_CTX_new(openssl.TLS_client_method()));
    openssl.SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    openssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL);
    openssl.SSL_CTX_ctrl(context, SSL_CTRL_MODE,
                         SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER, NULL);
    openssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_READ_AHEAD, 1, NULL);
#ifdef SSL_OP_IGNORE_UNEXPECTED_EOF
    /* As Python does, and as OpenSSL did before version 3. */
    openssl.SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
#endif
    if (openssl.SSL_CTX_load_verify_locations(context, ca_file, NULL) == 1)
        return context;
    openssl.SSL_CTX_free(context);
    return NULL;
}

SSL_CTX *trust_context(struct trust *trust, const char *ca_file)
{
    AUTO_BUF version = {0};
    file_fingerprint_content(&version, ca_file);
    pthread_mutex_lock(&trust->lock);
    SSL_CTX *context = NULL;
    for (size_t i = 0; i < MAX_BUNDLES; i++)
        if (text_equal(trust->bundles[i].version, buf_text(&version)))
            context = trust->bundles[i].context;
    if (!context && (context = make_context(ca_file))) {
        struct bundle *bundle = &trust->bundles[trust->oldest++ % MAX_BUNDLES];
        free(bundle->version);
        openssl.SSL_CTX_free(bundle->context);
        *bundle = (struct bundle){buf_take(&version), context};
    }
    if (context)
        openssl.SSL_CTX_up_ref(context);
    pthread_mutex_unlock(&trust->lock);
    return context;
}
