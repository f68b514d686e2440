/* A denial that must come before a command runs. To `aws s3 sync`, a folder that the jail
 * closes looks empty, or holds only its granted parts: an upload would be partial, and --delete
 * would remove the rest from the bucket. */
#pragma once

#include "sandbox/policy.h"

/* The folder that the command, run in `folder`, uploads: resolved and allocated, or NULL. */
char *upload_source(const struct strv *argv, const char *folder);
/* NULL, or an allocated refusal if the command, run in `folder`, uploads such a folder. */
char *upload_check_source(const struct strv *argv, const char *folder,
                          const struct sandbox_policy *jail);
