/* A pass is what lets one run use the gateway. It consists of two sockets, which the server sends:
 *
 * - The link leads to the server. Its first line gives the terms of the pass. The gateway reports
 *   each sealed request on it, and the server ends the pass, with all that is under way, by closing
 * it.
 * - The door leads to the command, which sends a socket through it for each visit.
 *
 * What a visit may do depends on the terms, and never on anything that the command says.
 * cli/gateway_pass.c is the server's side. */
#pragma once

#include <pthread.h>

#include "gateway/hosts.h"
#include "gateway/profiles.h"
#include "gateway/rules.h"
#include "gateway/vault.h"
#include "net/pool.h"

/* What all passes share. It lasts as long as the process. */
struct gateway_parts {
    struct pool *pool;
    struct vault *vault;
    struct profiles *profiles;
    struct table *table; /* NULL in a gateway for unsealed commands */
    const char *spool_folder;
};

/* What the person has said about this run's requests. permission.c keeps it. */
struct pass_consent {
    pthread_mutex_t asking; /* held while a question is open, and for the next two */
    char *refusal;
    const char *decision;
    pthread_mutex_t lock; /* for the rest */
    json_t *uploads, *retries;
};

/* Read-only to others. */
struct pass {
    const struct gateway_parts *parts;
    int link;
    json_t *terms;
    bool is_sealed;
    bool only_reads; /* whatever the profile */
    struct rules rules;
    struct pass_consent consent;
    struct host_rules hosts;
    struct strv proxies;  /* the server's variables about them */
    struct strv ca_files; /* the CLI's own bundle, and those that the user configured */
    pthread_mutex_t link_lock;
};

/* Waits for the terms. Takes over `link`, and is to be freed in any case. */
bool pass_open(struct pass *pass, const struct gateway_parts *parts, int link);
/* Takes over `message`. False if the pass has ended. */
bool pass_report(struct pass *pass, json_t *message);
/* Likewise, for a question that the server is to answer on `socket`. */
bool pass_ask(struct pass *pass, json_t *question, int socket);
void pass_free(struct pass *pass);
