#include "gateway/vault.h"

#include <pthread.h>

#include "base/mem.h"
#include "base/text.h"

enum { MAX_RECORDS = 4096 };

struct vault {
    pthread_mutex_t lock;
    json_t *records; /* by stand-in, with the one that was used last at the end */
};

struct credential credential_of(json_t *record)
{
    return (struct credential){
        .record = record,
        .key_id = json_text_at(record, "key_id"),
        .secret = json_text_at(record, "secret"),
        .token = json_text_at(record, "token"),
        .account = json_text_at(record, "account"),
        .stand_in = json_text_at(record, "stand_in"),
        .profile = json_text_at(record, "profile"),
        .rule = json_text_at(record, "rule"),
        .origin = json_object_get(record, "origin"),
        .roles = json_object_get(record, "roles"),
        .definition = json_text_at(record, "definition"),
        .is_express = json_is_true(json_object_get(record, "is_express")),
    };
}

struct vault *vault_new(void)
{
    struct vault *vault = mem_alloc(sizeof *vault);
    pthread_mutex_init(&vault->lock, NULL);
    vault->records = json_object();
    return vault;
}

/* The caller holds a reference of its own. */
static void put_last(struct vault *vault, json_t *record)
{
    json_object_del(vault->records, json_text_at(record, "stand_in"));
    json_object_set(vault->records, json_text_at(record, "stand_in"), record);
    if (json_object_size(vault->records) > MAX_RECORDS)
        json_object_del(vault->records, json_object_iter_key(json_object_iter(vault->records)));
}

static bool are_the_same(const json_t *a, const json_t *b)
{
    for (const char *const *key =
             WORDS("key_id", "secret", "token", "profile", "rule", "definition");
         *key; key++)
        if (!text_equal(json_text_at(a, *key), json_text_at(b, *key)))
            return false;
    return true;
}

char *vault_add(struct vault *vault, json_t *record)
{
    AUTO_JSON *added = record;
    AUTO_FREE char *random = text_random_id();
    json_object_set_new(added, "stand_in", json_sprintf(STAND_IN_PREFIX "%s", random));
    pthread_mutex_lock(&vault->lock);
    const char *stand_in;
    json_t *known;
    json_object_foreach (vault->records, stand_in, known)
        if (are_the_same(known, added))
            record = known;
    AUTO_JSON *kept = json_incref(record);
    put_last(vault, kept);
    pthread_mutex_unlock(&vault->lock);
    return text_copy(json_text_at(kept, "stand_in"));
}

struct credential vault_find(struct vault *vault, const char *key_id,
                             bool (*test)(void *arg, const char *stand_in), void *arg)
{
    pthread_mutex_lock(&vault->lock);
    const char *stand_in;
    json_t *known, *found = NULL;
    json_object_foreach (vault->records, stand_in, known)
        if (!found && text_equal(json_text_at(known, "key_id"), key_id) && test(arg, stand_in))
            found = json_incref(known);
    if (found)
        put_last(vault, found);
    pthread_mutex_unlock(&vault->lock);
    return credential_of(found);
}
