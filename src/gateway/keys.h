/* Hands commands their stand-ins, and puts the real keys on the requests that come back with them.
 *
 * In the run that asked for it, a stand-in signs with its profile's current keys, for as long as
 * the profile is defined in the same way. Exported to another run, it stands for one set of keys,
 * as in a terminal. It signs nothing once the profile is gone. The fixed stand-ins of
 * base/stand_in.h count as asked for by the run that first signs with them. */
#pragma once

#include "gateway/request.h"

/* The answer to a message that asks for a profile's credentials or a bearer token. */
json_t *keys_hand_out(struct permit *permit, const json_t *message);
/* Fills in the request's `credential` from its stand-in. Both return NULL, or an allocated reason
 * for a refusal. */
char *keys_identify(struct request *request);
/* For a request of the gateway's own: the keys of the "profile" of a place in the journal. */
char *keys_of_profile(struct permit *permit, const json_t *place, struct credential *credential);
/* Signs an identified request with the real keys, or adds the real token. It may be repeated. */
char *keys_sign(struct request *request);
/* AWS may have rejected the keys. Returns whether there are others now, to sign again with. */
bool keys_renew(const struct request *request, bool is_a_guess);
/* The account of another of the user's profiles, which may take a resolver. Allocated, or NULL. */
char *keys_account_of(const struct request *request, const char *profile);
/* The reason for refusing keys that are no stand-ins. Allocated. */
char *keys_refuse_foreign(const struct request *request);
