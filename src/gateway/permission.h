/* Whether a sealed request may be sent, by its class and the rules of the profile that signs it.
 * Where they say so, the person is asked, and the thread waits for the answer. */
#pragma once

#include "gateway/request.h"

/* Call once its credential is known. Returns NULL, or an allocated reason for a refusal. If the
 * server was asked, it sets `consent` and `fingerprint`. */
char *permission_check(struct request *request);
/* A request that the person confirmed has failed, so the CLI's next try at it needs no question. */
void permission_allow_retry(const struct request *request);
