#include "gateway/vault.h"

#include <pthread.h>
#include <sys/queue.h>

#include "base/mem.h"
#include "base/text.h"

enum { MAX_ENTRIES = 4096 };

struct entry {
    TAILQ_ENTRY(entry) link;
    struct credential credential;
};

struct vault {
    pthread_mutex_t lock;
    TAILQ_HEAD(entries, entry) entries; /* the last used first */
    size_t count;
};

static struct credential copy_of(const struct credential *credential)
{
    return (struct credential){
        .key_id = text_copy(credential->key_id),
        .secret = text_copy(credential->secret),
        .token = text_copy(credential->token),
        .stand_in = text_copy(credential->stand_in),
        .profile = text_copy(credential->profile),
        .account = text_copy(credential->account),
        .origin = json_incref(credential->origin),
        .definition = text_copy(credential->definition),
        .is_express = credential->is_express,
    };
}

void credential_free(struct credential *credential)
{
    free(credential->key_id);
    free(credential->secret);
    free(credential->token);
    free(credential->stand_in);
    free(credential->profile);
    free(credential->account);
    json_decref(credential->origin);
    free(credential->definition);
    *credential = (struct credential){0};
}

struct vault *vault_new(void)
{
    struct vault *vault = mem_alloc(sizeof *vault);
    pthread_mutex_init(&vault->lock, NULL);
    TAILQ_INIT(&vault->entries);
    return vault;
}

static void forget_last(struct vault *vault)
{
    struct entry *entry = TAILQ_LAST(&vault->entries, entries);
    TAILQ_REMOVE(&vault->entries, entry, link);
    vault->count--;
    credential_free(&entry->credential);
    free(entry);
}

void vault_free(struct vault *vault)
{
    while (vault->count)
        forget_last(vault);
    pthread_mutex_destroy(&vault->lock);
    free(vault);
}

static void move_to_front(struct vault *vault, struct entry *entry)
{
    TAILQ_REMOVE(&vault->entries, entry, link);
    TAILQ_INSERT_HEAD(&vault->entries, entry, link);
}

static bool are_the_same(const struct credential *a, const struct credential *b)
{
    return text_equal(a->key_id, b->key_id) && text_equal(a->secret, b->secret) &&
           text_equal(a->token, b->token) && text_equal(a->profile, b->profile) &&
           text_equal(a->definition, b->definition);
}

char *vault_add(struct vault *vault, const struct credential *credential)
{
    pthread_mutex_lock(&vault->lock);
    struct entry *entry = TAILQ_FIRST(&vault->entries);
    while (entry && !are_the_same(&entry->credential, credential))
        entry = TAILQ_NEXT(entry, link);
    if (entry) {
        move_to_front(vault, entry);
    } else {
        if (vault->count == MAX_ENTRIES)
            forget_last(vault);
        AUTO_FREE char *random = text_random_id();
        entry = mem_alloc(sizeof *entry);
        entry->credential = copy_of(credential);
        free(entry->credential.stand_in);
        entry->credential.stand_in = text_format(STAND_IN_PREFIX "%s", random);
        TAILQ_INSERT_HEAD(&vault->entries, entry, link);
        vault->count++;
    }
    char *stand_in = text_copy(entry->credential.stand_in);
    pthread_mutex_unlock(&vault->lock);
    return stand_in;
}

bool vault_find(struct vault *vault, const char *key_id,
                bool (*test)(void *arg, const char *stand_in), void *arg, struct credential *found)
{
    pthread_mutex_lock(&vault->lock);
    struct entry *entry = TAILQ_FIRST(&vault->entries);
    while (entry &&
           !(text_equal(entry->credential.key_id, key_id) && test(arg, entry->credential.stand_in)))
        entry = TAILQ_NEXT(entry, link);
    if (entry) {
        move_to_front(vault, entry);
        *found = copy_of(&entry->credential);
    }
    pthread_mutex_unlock(&vault->lock);
    return entry != NULL;
}
