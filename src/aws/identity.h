/* Where credentials will come from, as far as variables and files tell. No secret is read out. */
#pragma once

#include "aws/credentials.h"

struct identity {
    const char *profile;
    /* "environment", "assume-role", "profile" or "container-role". NULL if nothing is configured,
     * in which case only an instance profile is left. */
    const char *source;
    const char *detail; /* the same, for a person */
    bool is_long_lived; /* keys with no session token */
};

/* `profile` is one named by --profile, or NULL. */
struct identity identity_of(const struct credentials *credentials, const char *profile);
/* Keys in the server's variables stand for its current profile. This tells whether that profile
 * also has keys of its own, which are for a command that names it. */
bool identity_is_ambiguous(const struct credentials *credentials);
/* What to tell the assistant when a profile's credentials do not come. Allocated. */
char *identity_why_late(const struct credentials *credentials, const char *profile);
/* The line to type in a terminal to sign in again, or NULL if the profile has no sign-in. */
char *identity_login_command(const struct credentials *credentials, const char *profile);
