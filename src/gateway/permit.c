#include "gateway/permit.h"

#include "base/mem.h"
#include "base/text.h"
#include "gateway/control.h"

enum { MAX_RULES = 4 * MIB };

bool permit_open(struct permit *permit, const struct gateway_parts *parts, int link)
{
    json_t *rules = control_hear(link, MAX_RULES, -1);
    *permit = (struct permit){
        .parts = parts,
        .link = link,
        .rules = rules,
        .only_reads = json_is_true(json_object_get(rules, "only_reads")),
        .state = {.uploads = json_object(),
                  .retries = json_object(),
                  .stand_ins = json_object(),
                  .listings = json_object()},
        .undo = json_text_or_empty(rules, "undo"),
        .hosts.table = parts->table,
        .rehearses = json_is_true(json_object_get(rules, "rehearses")),
        .follows_plan = json_is_true(json_object_get(rules, "follows_plan")),
        .user_rules = rules_of_json(json_object_get(rules, "user")),
        .hosts.endpoints = json_strings(json_object_get(rules, "endpoints"), NULL),
        .hosts.patterns = json_strings(json_object_get(rules, "host_patterns"), NULL),
        .proxies = json_strings(json_object_get(rules, "proxies"), NULL),
        .ca_files = json_strings(json_object_get(rules, "ca_files"), NULL),
        .tunnels = json_strings(json_object_get(rules, "tunnels"), NULL),
        .alarm = -1,
    };
    pthread_mutex_init(&permit->link_lock, NULL);
    pthread_mutex_init(&permit->state.lock, NULL);
    pthread_mutex_init(&permit->state.listings_lock, NULL);
    return rules != NULL;
}

bool permit_report(struct permit *permit, json_t *message)
{
    pthread_mutex_lock(&permit->link_lock);
    bool is_heard = control_say(permit->link, message, permit->link);
    pthread_mutex_unlock(&permit->link_lock);
    return is_heard;
}

void permit_answer(struct permit *permit, int conversation, json_t *answer)
{
    if (text_equal(json_text_at(answer, "outcome"), "refused"))
        permit_report(permit, json_pack("{sO}", "refusal", json_object_get(answer, "reason")));
    control_say(conversation, answer, permit->link);
}

bool permit_ask(struct permit *permit, json_t *question, int socket)
{
    AUTO_JSON *message = json_pack("{so}", "question", question);
    pthread_mutex_lock(&permit->link_lock);
    /* A descriptor needs a byte to travel with, and a space does no harm before JSON. */
    bool is_heard = wait_for(permit->link, POLLOUT,
                             (struct wait_limit){WAIT_FOR_EVER, permit->link}) == WAIT_READY &&
                    fd_send(permit->link, " ", 1, &socket, 1) == 1 &&
                    control_say(permit->link, json_incref(message), permit->link);
    pthread_mutex_unlock(&permit->link_lock);
    return is_heard;
}

char *permit_why_halted(const struct permit *permit)
{
    return fd_is_spoilt(permit->alarm)
               ? text_copy(
                     "the sandbox has refused this call a file, so its data may be incomplete.")
               : NULL;
}

void permit_free(struct permit *permit)
{
    strv_free(&permit->tunnels);
    rules_free(&permit->user_rules);
    json_decref(permit->state.uploads);
    json_decref(permit->state.retries);
    json_decref(permit->state.stand_ins);
    json_decref(permit->state.listings);
    pthread_mutex_destroy(&permit->state.listings_lock);
    pthread_mutex_destroy(&permit->state.lock);
    fd_close(&permit->link);
    json_decref(permit->rules);
    strv_free(&permit->hosts.endpoints);
    strv_free(&permit->hosts.patterns);
    strv_free(&permit->proxies);
    strv_free(&permit->ca_files);
    pthread_mutex_destroy(&permit->link_lock);
}
