#include "gateway/given_urls.h"

#include <pthread.h>
#include <string.h>

#include "base/stand_in.h"
#include "base/text.h"
#include "net/http_head.h"

enum { MAX_RECORDS = 4096, MAX_URL = 8 * KIB };

#define HIDDEN_PATH "/" HIDDEN_MARK "/"

struct given_urls {
    pthread_mutex_t lock;
    json_t *records; /* the oldest first */
};

struct given_urls *given_urls_new(void)
{
    struct given_urls *all = mem_alloc(sizeof *all);
    pthread_mutex_init(&all->lock, NULL);
    all->records = json_object();
    return all;
}

/* Takes over `record`. */
static void put(struct given_urls *all, const char *key, json_t *record)
{
    pthread_mutex_lock(&all->lock);
    json_object_del(all->records, key);
    json_object_set_new_nocheck(all->records, key, record);
    if (json_object_size(all->records) > MAX_RECORDS)
        json_object_del(all->records, json_object_iter_key(json_object_iter(all->records)));
    pthread_mutex_unlock(&all->lock);
}

static json_t *get(struct given_urls *all, const char *key)
{
    pthread_mutex_lock(&all->lock);
    json_t *record = json_incref(json_object_get(all->records, key));
    pthread_mutex_unlock(&all->lock);
    return record;
}

/* Clients differ in what they encode, so the path and the signature are compared decoded. NULL if
 * the target is neither signed nor hidden. */
static char *key_of(const struct url *origin, const char *target)
{
    const char *query = text_after(target, "?");
    const char *signature = query ? text_after(query, "Signature=") : NULL;
    if (!signature && !text_starts(target, HIDDEN_PATH))
        return NULL;
    AUTO_FREE char *path = url_decode(target, strcspn(target, "?"));
    AUTO_FREE char *value = url_decode(signature, signature ? strcspn(signature, "&") : 0);
    return text_format("%d %s:%d%s %s", origin->is_secure, origin->host, origin->port, path, value);
}

static json_t *secrets_in(const char *target)
{
    AUTO_STRV fields = strv_split(text_after(target, "?"), "&");
    AUTO_STRV secrets = {0};
    STRV_FOREACH (field, &fields) {
        const char *value = text_after(field, "=");
        if (text_matches_one_of(field, WORDS("*[Ss]ignature=*", "*-[Tt]oken=*")))
            strv_adopt(&secrets, url_decode(value, strlen(value)));
    }
    return json_texts(&secrets);
}

/* With a `shown` target, only that leads to the URL. */
static bool add(struct given_urls *all, struct given_url given, const char *shown, struct url *url)
{
    if (strlen(given.url) > MAX_URL || !url_parse(given.url, url) || url->user_info)
        return false;
    AUTO_FREE char *target = url_target(url);
    if (!http_is_target(target) || !strstr(target + strcspn(target, "?"), "Signature="))
        return false;
    AUTO_FREE char *key = key_of(url, shown ? shown : target);
    put(all, key,
        json_pack("{ss so so ss* ss* ss* sb}", "target", target, "secrets", secrets_in(target),
                  "profile", json_text(given.profile), "own_method", given.own_method, "account",
                  given.account, "rule", given.rule, "is_hidden", shown != NULL));
    return true;
}

void given_urls_add(struct given_urls *all, struct given_url given)
{
    AUTO_URL url = {0};
    add(all, given, NULL, &url);
}

char *given_urls_add_hidden(struct given_urls *all, struct given_url given)
{
    AUTO_URL url = {0};
    AUTO_FREE char *id = text_random_id();
    AUTO_FREE char *shown = text_format(HIDDEN_PATH "%s", id);
    return add(all, given, shown, &url) ? url_with_target(&url, shown) : NULL;
}

json_t *given_urls_find(struct given_urls *all, const struct url *origin, const char *target)
{
    AUTO_FREE char *key = key_of(origin, target);
    return key ? get(all, key) : NULL;
}

static char *key_of_session(const char *call, const struct url *url)
{
    return text_format("session %s %s:%d", call, url->host, url->port);
}

void given_urls_add_session(struct given_urls *all, const char *call, const struct url *url)
{
    AUTO_FREE char *key = key_of_session(call, url);
    put(all, key, json_true());
}

bool given_urls_have_session(struct given_urls *all, const char *call, const struct url *url)
{
    AUTO_FREE char *key = key_of_session(call, url);
    AUTO_JSON *record = get(all, key);
    return record != NULL;
}
