/* A permit is what lets one run, or the programs of one stage, use the gateway. The server sends
 * two sockets for it:
 *
 * - The link leads to the server. Its first line gives the rules of the permit. The gateway reports
 *   each request on it. By closing it, the server ends the permit and all that is under way.
 * - The control socket leads to the CLI, which sends a socket through it for each request. In a
 *   permit for the proxy it leads to the server, which sends each connection through it.
 *
 * A permit for the proxy comes with two files too: the secret of net/authority.h, and an alarm.
 *
 * What a request may do depends on the rules, and never on anything that the command says.
 * gateway_control/permit.c is the server's side. The rules are:
 *
 *   only_reads                 the run is aws_cli_read's
 *   rehearses, follows_plan    its call makes a plan, or carries one out
 *   user                       a struct rules
 *   config                     what gateway_control/accounts.h adds to those
 *   endpoints, host_patterns   the two lists of struct host_rules
 *   proxies, ca_files          as in struct permit
 *   profile                    the current one, to which keys in the server's variables belong
 *   run_profile                the run's own, if the user has it; for requests with no signature
 *   files_version              grows with the user's AWS files, which outdates resolved keys
 *   call                       the id of the call
 *   logged                     for a run of the CLI, as from audit_describe()
 *   undo                       AWS_MCP_UNDO
 *   tunnels                    AWS_MCP_TUNNELS
 *   profile_ca_files           for the proxy: the CA bundle of each profile that has its own
 *   usual_ca_file              and that of all others */
#pragma once

#include <pthread.h>

#include "gateway/given_urls.h"
#include "gateway/hosts.h"
#include "gateway/profiles.h"
#include "gateway/rules.h"
#include "gateway/vault.h"
#include "journal/journal.h"
#include "net/authority.h"
#include "net/pool.h"

/* The order in which they are sent. */
enum { PERMIT_LINK, PERMIT_CONTROL, PERMIT_AUTHORITY, PERMIT_ALARM, PERMIT_FDS_OF_PROXY };

/* What all permits share. It lasts as long as the process. */
struct gateway_parts {
    struct pool *pool;
    struct vault *vault;
    struct profiles *profiles;
    struct table *table;
    const char *spool_folder;
    struct given_urls *given_urls;
    struct journal *journal; /* NULL if it is off */
};

/* What the earlier requests of the run have left behind. */
struct permit_state {
    pthread_mutex_t lock;
    json_t *uploads; /* the yes for each multipart upload that is under way */
    json_t *retries; /* the yes for each request that has failed, by its fingerprint */
    /* Those that the run has for a profile, each with its record if the vault has none. */
    json_t *stand_ins;
    _Atomic size_t connections; /* to the proxy */
    _Atomic size_t read_ahead;  /* the bytes of the bodies that wait for an answer */
    bool needs_yes;             /* a rule asks about a step of its undo */
    pthread_mutex_t listings_lock;
    json_t *listings; /* see undo/listings.c */
};

/* The threads of its requests share it. Only `state` changes once they have started, unless
 * it serves an undo, which has one thread. */
struct permit {
    const struct gateway_parts *parts;
    int link;
    json_t *rules;
    bool only_reads; /* whatever the profile */
    bool rehearses, follows_plan;
    const char *undo;
    struct rules user_rules;
    struct permit_state state;
    struct host_rules hosts;
    struct strv proxies;  /* the server's variables about them */
    struct strv ca_files; /* the CLI's own bundle, and those that the user configured */
    struct strv tunnels;
    struct authority *authority; /* NULL unless it is the proxy's, and TLS can be served */
    int alarm;                   /* fd_is_spoilt() once the call has lost data; or -1 */
    pthread_mutex_t link_lock;   /* keeps the lines of different requests apart */
};

/* Waits for the rules, and returns false if none come. Takes over `link`. The caller frees the
 * permit in any case. */
bool permit_open(struct permit *permit, const struct gateway_parts *parts, int link);
/* Takes over `message`. False if the permit has ended. */
bool permit_report(struct permit *permit, json_t *message);
/* Takes over the last line of a command's conversation. The server hears of a refusal first. */
void permit_answer(struct permit *permit, int conversation, json_t *answer);
/* Like permit_report(), for a question that the server is to answer on `socket`, which stays the
 * caller's. */
bool permit_ask(struct permit *permit, json_t *question, int socket);
/* NULL, or an allocated reason why nothing more may be sent. */
char *permit_why_halted(const struct permit *permit);
void permit_free(struct permit *permit);
