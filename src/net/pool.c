#include "net/pool.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"

/* Routers and load balancers forget a connection in silence, the quickest after a minute. */
enum { MAX_IDLE_SECONDS = 50 };
/* So does a change of network. The kernel therefore probes an idle connection each second, and
 * gives up a silent one. A connection in use is probed only as the system's defaults have it. */
enum { IDLE_PROBE_SECONDS = 1, USUAL_PROBE_SECONDS = 7200, SILENCE_MS = 2000 };

struct idle {
    char *route;
    struct upstream *upstream;
    time_t since; /* by the calendar's clock, which goes on while a laptop sleeps */
};

struct pool {
    pthread_mutex_t lock;
    struct trust *trust;
    struct idle idle[POOL_MAX_IDLE]; /* the oldest first */
    size_t count;
};

struct pool *pool_new(void)
{
    struct pool *pool = mem_alloc(sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pool->trust = trust_new();
    return pool;
}

void pool_prepare(struct pool *pool, const char *ca_file)
{
    openssl.SSL_CTX_free(trust_context(pool->trust, ca_file));
}

/* A connection that one CA vouched for is not lent to a request that trusts another. */
static char *name_of(const struct upstream_route *route)
{
    struct buf name = {0};
    const struct url *urls[] = {route->origin, route->proxy};
    for (size_t i = 0; i < COUNT_OF(urls) && urls[i]; i++)
        buf_printf(&name, "%d %s %d %s/", urls[i]->is_secure, urls[i]->host, urls[i]->port,
                   urls[i]->user_info ? urls[i]->user_info : "");
    file_fingerprint_content(&name, route->ca_file);
    return buf_take(&name);
}

static struct upstream *remove_at(struct pool *pool, size_t index)
{
    struct idle *idle = &pool->idle[index];
    struct upstream *upstream = idle->upstream;
    free(idle->route);
    memmove(idle, idle + 1, (--pool->count - index) * sizeof *idle);
    return upstream;
}

void pool_sweep(struct pool *pool, bool all)
{
    time_t now = time(NULL);
    pthread_mutex_lock(&pool->lock);
    for (size_t i = pool->count; i-- > 0;)
        if (all || now < pool->idle[i].since || now - pool->idle[i].since > MAX_IDLE_SECONDS)
            upstream_close(remove_at(pool, i));
    pthread_mutex_unlock(&pool->lock);
}

struct upstream *pool_open(struct pool *pool, const struct upstream_route *route,
                           struct wait_limit limit, struct upstream_failure *failure)
{
    return upstream_open(route, pool->trust, limit, failure);
}

struct upstream *pool_take(struct pool *pool, const struct upstream_route *route, bool is_harmless,
                           struct wait_limit limit, struct upstream_failure *failure)
{
    pool_sweep(pool, false);
    AUTO_FREE char *name = name_of(route);
    struct upstream *found = NULL;
    pthread_mutex_lock(&pool->lock);
    for (size_t i = pool->count; !found && i-- > 0;) {
        if (!text_equal(pool->idle[i].route, name))
            continue;
        struct upstream *candidate = remove_at(pool, i);
        /* Anything to read on an idle connection means that the other side has given it up. */
        if (upstream_read(candidate, &(char){0}, 1) == UPSTREAM_NOT_NOW)
            found = candidate;
        else
            upstream_close(candidate);
    }
    pthread_mutex_unlock(&pool->lock);
    if (found)
        os_set_tcp_patience(upstream_awaited(found).fd, USUAL_PROBE_SECONDS,
                            is_harmless ? SILENCE_MS : 0);
    return found ? found : pool_open(pool, route, limit, failure);
}

void pool_keep(struct pool *pool, const struct upstream_route *route, struct upstream *upstream)
{
    os_set_tcp_patience(upstream_awaited(upstream).fd, IDLE_PROBE_SECONDS, SILENCE_MS);
    struct idle idle = {name_of(route), upstream, time(NULL)};
    pthread_mutex_lock(&pool->lock);
    if (pool->count == POOL_MAX_IDLE)
        upstream_close(remove_at(pool, 0));
    pool->idle[pool->count++] = idle;
    pthread_mutex_unlock(&pool->lock);
}
