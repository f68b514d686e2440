/* The real keys, each with the stand-in that sealed commands get in its place. A stand-in is a
 * random text, so it says nothing about the key and works only here. Any thread may call this. */
#pragma once

#include "base/json.h"
#include "base/stand_in.h"

/* A view of a record, which is a JSON object with members of these names that never changes. A
 * zeroed struct is empty, and a string that does not apply is NULL. */
struct credential {
    json_t *record;     /* a reference, which the owner of the view gives up */
    const char *key_id; /* NULL for a bearer token, which is then the secret */
    const char *secret, *token, *account;
    const char *stand_in; /* for the secret */
    const char *profile;  /* whose rules apply; keys from STS have those of the keys that asked */
    const char *rule;     /* for a role's keys: the name of a rule that holds for them besides */
    json_t *origin; /* the query (profiles.h) that found these keys, or those that asked for them */
    json_t *roles;  /* the parameters of each AssumeRole on the way from the profile, or the
                       operation that they were "issued_by" in its place; or NULL */
    const char *definition; /* as in that query's answer; NULL for keys that STS issued */
    bool is_express;        /* a session of S3 Express, whose token has a header of its own */
};

/* Takes over `record`, which may be NULL. */
struct credential credential_of(json_t *record);

struct vault;

struct vault *vault_new(void);
/* Takes over the record, and returns its stand-in, allocated: the same one as before if it has
 * these keys already. Beyond a few thousand, those that were used least recently are forgotten. */
char *vault_add(struct vault *vault, json_t *record);
/* The credential that has this key id, or is a bearer token if that is NULL, and whose stand-in
 * passes the test, which is called with the vault locked. Empty if there is none. */
struct credential vault_find(struct vault *vault, const char *key_id,
                             bool (*test)(void *arg, const char *stand_in), void *arg);
