/* HTTP proxies, named and chosen as Python's urllib does it. */
#pragma once

#include "net/http_head.h"
#include "net/url.h"

/* The proxy that the variables in `env` give for `url`, or NULL. */
const char *proxy_for(const struct strv *env, const struct url *url);
/* Like url_parse(), but the scheme may be left out. */
bool proxy_parse(const char *text, struct url *proxy);
/* Adds Proxy-Authorization, if the proxy's URL has a user and a password. */
void proxy_authorize(const struct url *proxy, struct http_head *request);
/* For a proxy itself: whether the request has this `login`, which is a user, a colon and a
 * password. */
bool proxy_is_authorized(const struct http_head *request, const char *login);
/* The proxy's URL for a message, without its user and password. Allocated. */
char *proxy_describe(const struct url *proxy);
