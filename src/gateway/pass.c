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
        .hosts.table = parts->table,
    };
    pthread_mutex_init(&pass->link_lock, NULL);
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

void pass_free(struct pass *pass)
{
    fd_close(&pass->link);
    json_decref(pass->terms);
    strv_free(&pass->hosts.endpoints);
    strv_free(&pass->hosts.patterns);
    strv_free(&pass->proxies);
    strv_free(&pass->ca_files);
    pthread_mutex_destroy(&pass->link_lock);
}
