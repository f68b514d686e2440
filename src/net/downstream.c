/* TLS works on two buffers in memory, and never on the socket. So bytes that were read before the
 * handshake can be handed to it, and many records leave in one system call. */
#include "net/downstream.h"

#include <sys/socket.h>

#include "base/fd.h"
#include "base/mem.h"

enum { PIECE = 128 * KIB, RECORD = 16 * KIB, TLS_HANDSHAKE = 0x16 };

static bool await(const struct downstream *client, short events, int ms)
{
    return wait_for(client->fd, events, (struct wait_limit){ms, client->cancel}) == WAIT_READY;
}

static bool send_all(const struct downstream *client, const char *bytes, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t sent = send(client->fd, bytes + done, len - done, MSG_DONTWAIT);
        if (sent >= 0)
            done += (size_t)sent;
        else if (!fd_would_block() || !await(client, POLLOUT, WAIT_FOR_EVER))
            return false;
    }
    return true;
}

static bool send_records(const struct downstream *client)
{
    BIO *records = openssl.SSL_get_wbio(client->tls);
    char *bytes = NULL;
    long len = openssl.BIO_ctrl(records, BIO_CTRL_INFO, 0, &bytes);
    bool is_sent = send_all(client, bytes, (size_t)len);
    /* Emptying it by BIO_reset() would overwrite the whole buffer each time. */
    for (char unwanted[RECORD]; len > 0; len -= RECORD)
        openssl.BIO_read(records, unwanted, sizeof unwanted);
    return is_sent;
}

/* With TLS, the room after `input` only holds the bytes on their way to be decrypted. */
static enum downstream_state receive(struct downstream *client)
{
    char *room = buf_reserve(&client->input, PIECE);
    ssize_t got = recv(client->fd, room, PIECE, MSG_DONTWAIT);
    bool is_quiet = got < 0 && fd_would_block();
    if (got > 0 && client->tls)
        openssl.BIO_write(openssl.SSL_get_rbio(client->tls), room, (int)got);
    buf_extend(&client->input, got > 0 && !client->tls ? (size_t)got : 0);
    return got > 0 ? DOWNSTREAM_HAS_MORE : is_quiet ? DOWNSTREAM_IS_QUIET : DOWNSTREAM_HAS_ENDED;
}

static enum downstream_state decrypt(struct downstream *client)
{
    size_t before = client->input.len;
    int got;
    do {
        openssl.ERR_clear_error();
        got = openssl.SSL_read(client->tls, buf_reserve(&client->input, RECORD), RECORD);
        buf_extend(&client->input, got > 0 ? (size_t)got : 0);
    } while (got > 0);
    if (client->input.len > before)
        return DOWNSTREAM_HAS_MORE;
    /* Reading can call for an answer, and a client that never takes those must not pile them up. */
    return openssl.SSL_get_error(client->tls, got) == SSL_ERROR_WANT_READ && send_records(client)
               ? DOWNSTREAM_IS_QUIET
               : DOWNSTREAM_HAS_ENDED;
}

enum downstream_state downstream_read_now(struct downstream *client)
{
    if (!client->tls)
        return receive(client);
    enum downstream_state state;
    while ((state = decrypt(client)) == DOWNSTREAM_IS_QUIET &&
           (state = receive(client)) == DOWNSTREAM_HAS_MORE)
        continue;
    return state;
}

bool downstream_read(struct downstream *client, int ms)
{
    enum downstream_state state;
    while ((state = downstream_read_now(client)) == DOWNSTREAM_IS_QUIET &&
           await(client, POLLIN, ms))
        continue;
    return state == DOWNSTREAM_HAS_MORE;
}

bool downstream_write(struct downstream *client, const char *bytes, size_t len)
{
    if (!client->tls)
        return send_all(client, bytes, len);
    for (size_t done = 0, piece; done < len; done += piece) {
        piece = len - done < PIECE ? len - done : PIECE;
        openssl.ERR_clear_error();
        if (openssl.SSL_write(client->tls, bytes + done, (int)piece) <= 0 || !send_records(client))
            return false;
    }
    return true;
}

bool downstream_wants_tls(const struct downstream *client)
{
    return !client->tls && buf_text(&client->input)[0] == TLS_HANDSHAKE;
}

struct naming {
    struct authority *authority;
    const char *host;
};

static int choose_certificate(SSL *tls, void *arg)
{
    const struct naming *naming = arg;
    const char *named = openssl.SSL_get_servername(tls, TLSEXT_NAMETYPE_host_name);
    return authority_certify(naming->authority, tls, named ? named : naming->host);
}

static bool shake_hands(struct downstream *client, int ms)
{
    for (;;) {
        openssl.ERR_clear_error();
        int result = openssl.SSL_accept(client->tls);
        bool wants_more = openssl.SSL_get_error(client->tls, result) == SSL_ERROR_WANT_READ;
        if (!send_records(client))
            return false;
        if (!wants_more)
            return result == 1;
        if (!await(client, POLLIN, ms) || receive(client) == DOWNSTREAM_HAS_ENDED)
            return false;
    }
}

bool downstream_start_tls(struct downstream *client, struct authority *authority, const char *host,
                          int ms)
{
    client->tls = authority_new_connection(authority);
    BIO *arrived = mem_check(openssl.BIO_new(openssl.BIO_s_mem()));
    openssl.SSL_set_bio(client->tls, arrived, mem_check(openssl.BIO_new(openssl.BIO_s_mem())));
    openssl.BIO_write(arrived, buf_text(&client->input), (int)client->input.len);
    buf_truncate(&client->input, 0);
    openssl.SSL_set_cert_cb(client->tls, choose_certificate, &(struct naming){authority, host});
    bool is_done = shake_hands(client, ms);
    openssl.SSL_set_cert_cb(client->tls, NULL, NULL);
    return is_done;
}

void downstream_end_output(struct downstream *client)
{
    if (client->tls && openssl.SSL_shutdown(client->tls) >= 0)
        send_records(client);
    shutdown(client->fd, SHUT_WR);
}

void downstream_free(struct downstream *client)
{
    if (client->tls)
        openssl.SSL_free(client->tls);
    client->tls = NULL;
    buf_free(&client->input);
}
