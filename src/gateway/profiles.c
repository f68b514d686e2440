#include "gateway/profiles.h"

#include <pthread.h>
#include <time.h>

#include "base/mem.h"
#include "base/text.h"
#include "gateway/control.h"

enum {
    /* One that takes longer waits for a person or a network, and gives up its place. */
    MAX_RESOLVERS = 4,
    BUSY_SECONDS = 3,
    MAX_ANSWER = 256 * KIB,
    RENEW_BEFORE_SECONDS = 600,
    TRUST_SECONDS = 60,
    HELPER_SECONDS = 10
};

struct profiles {
    int control;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* A record for each query, with these members:
     *
     *   version        of the user's files when it was made
     *   answer         missing while its resolver runs
     *   answered_at
     *   renew_at       the time from which it is out of date, if there is one
     *   is_rejected    by AWS, which outdates it
     *   trusted_until  the time before which a rejection by AWS does not outdate it */
    json_t *records;
    time_t busy_until[MAX_RESOLVERS]; /* for each place of a resolver */
};

struct profiles *profiles_new(int control)
{
    struct profiles *profiles = mem_alloc(sizeof *profiles);
    *profiles = (struct profiles){.control = control, .records = json_object()};
    pthread_mutex_init(&profiles->lock, NULL);
    pthread_cond_init(&profiles->changed, NULL);
    return profiles;
}

static json_t *ask_server(int control, const json_t *query)
{
    json_t *answer = control_ask_server(control, query, MAX_ANSWER);
    return answer ? answer
                  : json_pack("{ss}", "problem",
                              "the process that finds the credentials ended without an answer");
}

/* Keys are renewed ten minutes before they expire, but not before half of their time is over. */
static void note_expiry(json_t *record, const json_t *answer)
{
    json_int_t expires = json_integer_value(json_object_get(answer, "expires")), now = time(NULL);
    json_int_t early = expires - RENEW_BEFORE_SECONDS, halfway = now + (expires - now) / 2;
    if (expires)
        json_object_set_new(record, "renew_at", json_integer(early > halfway ? early : halfway));
}

/* A helper that gives no expiry may answer differently at any time. */
static bool may_rotate(const json_t *record)
{
    return text_equal(json_text_at(json_object_get(record, "answer"), "method"),
                      "custom-process") &&
           !json_object_get(record, "renew_at");
}

static bool is_current(const json_t *record, json_int_t version, bool is_for_new_command)
{
    json_int_t until = json_integer_value(json_object_get(record, "renew_at"));
    if (is_for_new_command && may_rotate(record))
        until = json_integer_value(json_object_get(record, "answered_at")) + HELPER_SECONDS;
    return record && json_integer_value(json_object_get(record, "version")) >= version &&
           !json_object_get(record, "is_rejected") && (!until || time(NULL) < until);
}

/* Called with the lock held, which it gives up meanwhile. */
static void resolve(struct profiles *profiles, const json_t *query, json_t *record)
{
    time_t *place = profiles->busy_until;
    while (*place > time(NULL) && *place <= time(NULL) + BUSY_SECONDS) {
        if (++place < profiles->busy_until + MAX_RESOLVERS)
            continue;
        place = profiles->busy_until;
        pthread_cond_timedwait(&profiles->changed, &profiles->lock, &(struct timespec){*place});
    }
    time_t ours = *place = time(NULL) + BUSY_SECONDS;
    pthread_mutex_unlock(&profiles->lock);
    json_t *answer = ask_server(profiles->control, query);
    pthread_mutex_lock(&profiles->lock);
    *place = *place == ours ? 0 : *place;
    json_object_set_new(record, "answer", answer);
    json_object_set_new(record, "answered_at", json_integer(time(NULL)));
    note_expiry(record, answer);
    pthread_cond_broadcast(&profiles->changed);
}

json_t *profiles_resolve(struct profiles *profiles, const json_t *query, json_int_t version,
                         bool is_for_new_command)
{
    const char *token_for = json_text_at(query, "token_for");
    AUTO_FREE char *key =
        text_format("%d%d %s %s", json_is_true(json_object_get(query, "is_named")),
                    json_is_true(json_object_get(query, "wants_account")),
                    token_for ? token_for : "*", json_text_at(query, "profile"));
    pthread_mutex_lock(&profiles->lock);
    json_t *record = json_object_get(profiles->records, key);
    if (is_current(record, version, is_for_new_command)) {
        json_incref(record);
    } else {
        AUTO_JSON *before = json_incref(record);
        record = json_pack("{sI}", "version", version);
        json_object_set(profiles->records, key, record);
        resolve(profiles, query, record);
        /* The same keys again were not to blame: AWS also rejects good ones, in each region that
         * the account has not enabled. */
        if (json_object_get(before, "is_rejected") &&
            json_equal(json_object_get(before, "answer"), json_object_get(record, "answer")))
            json_object_set_new(record, "trusted_until", json_integer(time(NULL) + TRUST_SECONDS));
        /* A failure goes to the threads that wait for it, and is not kept. */
        if (!json_text_at(json_object_get(record, "answer"), "secret") &&
            json_object_get(profiles->records, key) == record)
            json_object_del(profiles->records, key);
    }
    while (!json_object_get(record, "answer"))
        pthread_cond_wait(&profiles->changed, &profiles->lock);
    json_t *answer = json_incref(json_object_get(record, "answer"));
    json_decref(record);
    pthread_mutex_unlock(&profiles->lock);
    return answer;
}

void profiles_forget(struct profiles *profiles, const char *secret, bool is_a_guess)
{
    pthread_mutex_lock(&profiles->lock);
    const char *key;
    json_t *record;
    json_object_foreach (profiles->records, key, record) {
        if (text_equal(json_text_at(json_object_get(record, "answer"), "secret"), secret) &&
            (may_rotate(record) || !is_a_guess) &&
            time(NULL) >= json_integer_value(json_object_get(record, "trusted_until")))
            json_object_set_new(record, "is_rejected", json_true());
    }
    pthread_mutex_unlock(&profiles->lock);
}
