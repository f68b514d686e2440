/* The URLs that commands have been given, and may therefore use although no stand-in signs them:
 * presigned ones from AWS's replies and from the gateway itself, and those of sessions. Beyond a
 * few thousand, the oldest are forgotten. Any thread may call this. */
#pragma once

#include "base/json.h"
#include "net/url.h"

struct given_urls;

struct given_urls *given_urls_new(void);

struct given_url {
    const char *url;
    const char *profile;
    const char *own_method;     /* if the gateway signed it: the method that it is for. Else NULL */
    const char *account, *rule; /* then also these, of the credential that signed it */
};

/* Does nothing for a URL with no signature. */
void given_urls_add(struct given_urls *all, struct given_url given);
/* Returns another URL on the same host, which stands for this one, shows nothing of it, and has
 * HIDDEN_MARK in it. Allocated; NULL for a URL with no signature. */
char *given_urls_add_hidden(struct given_urls *all, struct given_url given);
/* What a request for `target` at `origin` asks for, as a new reference; or NULL. It has the real
 * "target" and the "secrets" in that, "is_hidden", and the other members of struct given_url. */
json_t *given_urls_find(struct given_urls *all, const struct url *origin, const char *target);

/* A session's host is open only to the call that started the session. */
void given_urls_add_session(struct given_urls *all, const char *call, const struct url *url);
bool given_urls_have_session(struct given_urls *all, const char *call, const struct url *url);
