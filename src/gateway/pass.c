#include "gateway/pass.h"

#include "base/mem.h"
#include "gateway/door.h"

enum { MAX_TERMS = 4 * MIB };

bool pass_open(struct pass *pass, const struct gateway_parts *parts, int link)
{
    json_t *terms = door_hear(link, MAX_TERMS, -1);
    *pass = (struct pass){
        .parts = parts,
        .link = link,
        .terms = terms,
        .is_sealed = parts->table != NULL,
        .only_reads = json_is_true(json_object_get(terms, "only_reads")),
        .consent = {.uploads = json_object(), .retries = json_object()},
        .hosts.table = parts->table,
    };
    pthread_mutex_init(&pass->link_lock, NULL);
    pthread_mutex_init(&pass->consent.lock, NULL);
    json_collect(json_object_get(terms, "read_only"), NULL, &pass->rules.read_only);
    json_collect(json_object_get(terms, "confirm"), NULL, &pass->rules.confirm);
    json_collect(json_object_get(terms, "endpoints"), NULL, &pass->hosts.endpoints);
    json_collect(json_object_get(terms, "host_patterns"), NULL, &pass->hosts.patterns);
    json_collect(json_object_get(terms, "proxies"), NULL, &pass->proxies);
    json_collect(json_object_get(terms, "ca_files"), NULL, &pass->ca_files);
    return terms != NULL;
}

bool pass_report(struct pass *pass, json_t *message)
{
    pthread_mutex_lock(&pass->link_lock);
    bool is_heard = door_say(pass->link, message, pass->link);
    pthread_mutex_unlock(&pass->link_lock);
    return is_heard;
}

bool pass_ask(struct pass *pass, json_t *question, int socket)
{
    AUTO_JSON *message = json_pack("{so}", "question", question);
    pthread_mutex_lock(&pass->link_lock);
    /* A descriptor needs a byte to travel with, and a space does no harm before JSON. */
    bool is_heard = wait_for(pass->link, POLLOUT, (struct wait_limit){WAIT_FOR_EVER, pass->link}) ==
                        WAIT_READY &&
                    fd_send(pass->link, " ", 1, &socket, 1) == 1 &&
                    door_say(pass->link, json_incref(message), pass->link);
    pthread_mutex_unlock(&pass->link_lock);
    return is_heard;
}

void pass_free(struct pass *pass)
{
    strv_free(&pass->rules.read_only);
    strv_free(&pass->rules.confirm);
    json_decref(pass->consent.uploads);
    json_decref(pass->consent.retries);
    pthread_mutex_destroy(&pass->consent.lock);
    fd_close(&pass->link);
    json_decref(pass->terms);
    strv_free(&pass->hosts.endpoints);
    strv_free(&pass->hosts.patterns);
    strv_free(&pass->proxies);
    strv_free(&pass->ca_files);
    pthread_mutex_destroy(&pass->link_lock);
}
