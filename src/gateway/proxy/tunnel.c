#include "gateway/proxy/tunnel.h"

#include <sys/socket.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/text.h"
#include "gateway/route.h"

enum { CONNECT_MS = 60000, PIECE = 128 * KIB };

static bool log_host(struct program *program, const struct url *url)
{
    AUTO_FREE char *host = text_format("%s:%d", url->host, url->port);
    return program_report(program, json_pack("{s{ss ss ss ss}}", "request", "service", "tunnel",
                                             "operation", "connect", "region", "", "host", host));
}

struct upstream *tunnel_open(struct program *program, const struct url *url)
{
    struct permit *permit = program->permit;
    __attribute__((cleanup(route_free))) struct route route = {0};
    AUTO_FREE char *refusal = permit_why_halted(permit);
    if (refusal || (refusal = route_choose(&route, permit, url, route_ca_file(permit, NULL))) ||
        (refusal = program_enter_run(program, NULL, NULL))) {
        permit_report(permit, json_pack("{so}", "refusal", json_text(refusal)));
        return NULL;
    }
    if (!log_host(program, url))
        return NULL;
    route.upstream.is_tunnel = true;
    /* Whatever the user's proxy would take for loopback, it is not this machine's. */
    route.upstream.proxy = url_is_loopback(url->host) ? NULL : route.upstream.proxy;
    struct upstream_failure failure = {0};
    struct upstream *upstream = pool_open(permit->parts->pool, &route.upstream,
                                          (struct wait_limit){CONNECT_MS, permit->link}, &failure);
    if (!upstream)
        program_hint(program, route_advice(url, route_fault_name(failure.fault), failure.detail),
                     false);
    free(failure.detail);
    return upstream;
}

/* Each direction holds one piece at a time, and neither ever waits for the other. */
struct tunnel {
    struct downstream *client;
    struct upstream *upstream;
    struct buf to_client;
    bool has_client_ended, has_host_ended, has_host_failed, is_broken;
};

/* Both return whether anything has moved. */
static bool carry_up(struct tunnel *tunnel)
{
    struct buf *input = &tunnel->client->input;
    if (!input->len && !tunnel->has_client_ended &&
        downstream_read_now(tunnel->client) == DOWNSTREAM_HAS_ENDED) {
        tunnel->has_client_ended = true;
        upstream_end_output(tunnel->upstream);
    }
    ssize_t sent = input->len ? upstream_write(tunnel->upstream, input->data, input->len) : 0;
    /* A host that takes no more may still have said why. */
    tunnel->has_client_ended |= sent == UPSTREAM_BROKEN;
    tunnel->has_host_failed |= sent == UPSTREAM_BROKEN;
    buf_consume(input, sent == UPSTREAM_BROKEN ? input->len : sent > 0 ? (size_t)sent : 0);
    return sent > 0;
}

static bool carry_down(struct tunnel *tunnel)
{
    struct buf *output = &tunnel->to_client;
    if (!output->len) {
        ssize_t got = upstream_read(tunnel->upstream, buf_reserve(output, PIECE), PIECE);
        buf_extend(output, got > 0 ? (size_t)got : 0);
        tunnel->has_host_failed |= got == UPSTREAM_BROKEN;
        tunnel->has_host_ended = got == 0 || got == UPSTREAM_BROKEN;
    }
    ssize_t sent =
        output->len ? send(tunnel->client->fd, output->data, output->len, MSG_DONTWAIT) : 0;
    tunnel->is_broken = sent < 0 && !fd_would_block();
    buf_consume(output, sent > 0 ? (size_t)sent : 0);
    return sent > 0;
}

static struct pollfd awaited(int fd, bool reads, bool writes)
{
    return (struct pollfd){reads || writes ? fd : -1,
                           (short)((reads ? POLLIN : 0) | (writes ? POLLOUT : 0))};
}

bool tunnel_carry(struct downstream *client, struct upstream *upstream)
{
    struct tunnel tunnel = {client, upstream};
    while (!tunnel.has_host_ended && !tunnel.is_broken) {
        bool has_moved = carry_up(&tunnel);
        has_moved = carry_down(&tunnel) || has_moved || tunnel.has_host_ended || tunnel.is_broken;
        bool has_input = client->input.len, has_output = tunnel.to_client.len;
        if (wait_for_either(awaited(client->fd, !has_input && !tunnel.has_client_ended, has_output),
                            awaited(upstream_awaited(upstream).fd, !has_output, has_input),
                            (struct wait_limit){has_moved ? 0 : WAIT_FOR_EVER, client->cancel}) ==
            WAIT_CANCELLED)
            break;
    }
    buf_free(&tunnel.to_client);
    upstream_close(upstream);
    return !tunnel.has_host_failed;
}
