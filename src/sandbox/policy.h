/* What one jail allows, as plain data. Anything not listed is refused. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/strv.h"

/* A zeroed struct allows nothing. Every path is absolute and has no link in it. */
struct sandbox_policy {
    struct strv readable; /* may also be executed */
    struct strv writable; /* may also be read */
    struct strv links;    /* those that lead to the grants, for a backend that rebuilds the tree */
    /* With the network, a backend that can keep a jail's local sockets apart from all others allows
     * them. If it goes by paths, they have to be in these writable folders. */
    struct strv socket_folders;
    bool network;       /* IP */
    bool local_sockets; /* with the network: also those from outside the jail, if it can see them */
    bool run_writable;  /* whether files under the writable paths may be executed */
};

/* Grant what an absolute path leads to now. One that does not exist is passed over. */
void sandbox_policy_allow_read(struct sandbox_policy *policy, const char *path);
void sandbox_policy_allow_write(struct sandbox_policy *policy, const char *path);
/* Like sandbox_policy_allow_read() for a path that the user did not name. It is passed over if it
 * goes through a link that a command could have planted. */
void sandbox_policy_infer_read(struct sandbox_policy *policy, const char *path);

/* The grant that covers what an absolute path leads to, or NULL. */
const char *sandbox_policy_reader(const struct sandbox_policy *policy, const char *path);
const char *sandbox_policy_writer(const struct sandbox_policy *policy, const char *path);
/* Whether a command could change what the path leads to: by writing there, or through a link. */
bool sandbox_policy_can_influence(const struct sandbox_policy *policy, const char *path);

/* Adds a fingerprint that changes when a jail made now would differ from one made before. */
void sandbox_policy_fingerprint(const struct sandbox_policy *policy, struct buf *fingerprint);
void sandbox_policy_copy(struct sandbox_policy *copy, const struct sandbox_policy *policy);
void sandbox_policy_free(struct sandbox_policy *policy);

/* The first of `folders` within which the resolved `path` lies, or NULL. */
const char *sandbox_covering(const struct strv *folders, const char *path);
