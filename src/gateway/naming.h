/* Tells from a request which operation it asks for, and so which class it has.
 *
 * A service takes the operation from a header, from an Action parameter, or from the method, path
 * and query. A request that uses two of these, or one of them twice, is not named. */
#pragma once

#include "gateway/access.h"
#include "gateway/hosts.h"

/* Its strings belong to the table. */
struct operation {
    const char *service, *name; /* NULL if it is not known, which makes it a write */
    const char *protocol;       /* the service's first */
    const json_t *facts;        /* its entry in the table */
    struct host_match match;    /* of the host, for this service */
    enum access access;
    const json_t *hiding; /* if an array: the members to hide, which makes its reply a read's */
    bool issues_keys;     /* the reply holds keys that can be exchanged for stand-ins */
    bool is_host_allowed; /* by the rules for hosts */
    bool is_by_pattern;   /* as in struct host_match */
    bool is_denied;       /* it is, or could be, one that `denied` has */
    bool takes_bearer;    /* the service accepts a bearer token */
};

struct naming_input {
    const struct host_rules *hosts;
    const json_t *services; /* those with the request's signing name, or NULL */
    const struct url *url;
    const struct http_head *head;
    const char *body; /* NULL if it streams, and has not been seen */
    size_t body_len;
    /* What the sender says that it means; either may be NULL. That only chooses the name where the
     * request fits several operations. The class is then the worst of theirs. */
    const char *claimed_service, *claimed_name;
    const struct strv *denied; /* as in struct rules; may be NULL */
};

/* It never fails: what cannot be named is a write with no name. */
struct operation naming_of(const struct naming_input *input);
