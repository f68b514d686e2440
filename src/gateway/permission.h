/* Whether a request may be sent, by its class and the rules for the identity that signs it.
 * Where they say so, the person is asked, and the thread waits for the answer. */
#pragma once

#include "gateway/request.h"

/* Call once its credential is known. Returns NULL, or an allocated reason for a refusal. If the
 * server was asked, it sets `consent` and `fingerprint`. */
char *permission_check(struct request *request);
/* Whether the server has allowed it, and its reply names an upload for the function below. */
bool permission_starts_upload(const struct request *request);
/* The yes for that request also covers the parts of this one upload. */
void permission_allow_parts(const struct request *request, const char *upload_id);
/* A request that the person confirmed has failed, so the CLI's next try at it needs no question. */
void permission_allow_retry(const struct request *request);
