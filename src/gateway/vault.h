/* The real keys, each with the stand-in that sealed commands get in its place. A stand-in is a
 * random text, so it says nothing about the key and works only here. Any thread may call this. */
#pragma once

#include "base/json.h"
#include "base/stand_in.h"

/* A zeroed struct is empty. A string that does not apply is NULL. */
struct credential {
    char *key_id; /* NULL for a bearer token, which is then the secret */
    char *secret, *token;
    char *stand_in; /* for the secret */
    char *profile;  /* whose rules apply; keys that STS issues have those of the keys that asked */
    char *account;
    json_t *origin; /* the query (profiles.h) that found these keys, or those that asked for them */
    char *definition; /* as in that query's answer; NULL for keys that STS issued */
    bool is_express;  /* a session of S3 Express, whose token has a header of its own */
};

void credential_free(struct credential *credential);

struct vault;

struct vault *vault_new(void);
void vault_free(struct vault *vault);
/* Keeps a copy, and returns its stand-in, allocated: the same one as before if it has these keys
 * already. Beyond a few thousand, those that were used least recently are forgotten. */
char *vault_add(struct vault *vault, const struct credential *credential);
/* Fills the empty `found` with the credential that has this key id, or is a bearer token if that is
 * NULL, and whose stand-in passes the test, which is called with the vault locked. The caller frees
 * `found`. False if there is none. */
bool vault_find(struct vault *vault, const char *key_id,
                bool (*test)(void *arg, const char *stand_in), void *arg, struct credential *found);
