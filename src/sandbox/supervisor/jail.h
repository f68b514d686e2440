/* What the supervisor knows of its jail, and whether the jail may use a file that was looked up. */
#pragma once

#include "sandbox/refusals.h"
#include "sandbox/supervisor/aliases.h"
#include "sandbox/supervisor/lookup.h"
#include "sandbox/supervisor/pipes.h"
#include "sandbox/supervisor/sockets.h"
#include "sandbox/supervisor/supervisor.h"
#include "sandbox/tmp_record.h"

struct jail {
    const struct sandbox_policy *whole_policy;
    const struct sandbox_policy *policy; /* the present caller's: the same, or its narrow one */
    struct supervisor_options supervision;
    int root;            /* -1 until the first lookup */
    pid_t first_process; /* the one that the keeper or bubblewrap has started */
    struct tmp_record tmp_record;
    struct aliases aliases;
    int refusals_file, channel; /* as in struct supervisor_links */
    struct refusals refusals;   /* those in it that are the latest group's */
    struct pipes pipes;
    struct sockets sockets;
};

void jail_open(struct jail *jail, const struct sandbox_policy *policy,
               const struct supervisor_options *supervision, struct supervisor_links links);
void jail_close(struct jail *jail);
/* Chooses the policy by which the functions below judge this call. */
void jail_begin_call(struct jail *jail, const struct caller *caller);

/* How a call names a file. */
struct jail_name {
    int at;
    uint64_t path; /* its address in the caller */
    enum lookup_end end;
    bool may_be_empty; /* as with AT_EMPTY_PATH */
    enum sandbox_access access;
};

/* Both fill an AUTO_LOOKUP, or return false and leave errno. If a file is missing only because the
 * jail's mounts leave it out, that is noted as a refusal of the name's `access`. */
bool jail_find(struct jail *jail, const struct caller *caller, struct jail_name name,
               struct lookup *found);
bool jail_find_descriptor(struct jail *jail, const struct caller *caller, int fd,
                          struct lookup *found);

/* Likewise for a path that the supervisor has read already. It notes nothing. */
bool jail_find_path(struct jail *jail, const struct caller *caller, const char *path,
                    enum lookup_end end, struct lookup *found);

enum jail_use {
    JAIL_READS,
    JAIL_CHANGES, /* its content or attributes, or makes it */
    JAIL_RELINKS, /* removes or moves the entry, or puts a link or another entry there */
};

/* Whether the kernel itself would allow that, and it is safe to leave the call to it. */
bool jail_leaves_to_kernel(struct jail *jail, const struct lookup *found, enum jail_use use);
/* If it does not, the refusal is noted and errno is EACCES. */
bool jail_allows(struct jail *jail, const struct caller *caller, const struct lookup *found,
                 enum jail_use use);
/* Notes a refusal, and sets errno to EACCES. */
void jail_refuse(struct jail *jail, const struct caller *caller, const struct lookup *found,
                 enum sandbox_access access, enum sandbox_verdict verdict);
/* Whether a path that the user has named in a setting goes through this entry. No link may be put
 * there, since it would redirect that grant. */
bool jail_is_named(const struct jail *jail, const struct lookup *entry);

/* A new descriptor for the same file as the O_PATH descriptor `fd`, through which it can be
 * changed: the jail's own mount of it may be read-only. -1 and errno on failure. */
int jail_open_to_change(const struct jail *jail, int fd);
/* The name of an entry that lies directly in /tmp, or else NULL. It points into `found`. */
const char *jail_tmp_entry(const struct jail *jail, const struct lookup *found);
/* Call these before and after making an entry. If the entry lies directly in /tmp, they record that
 * commands own it. Neither changes errno. */
void jail_begin_making(const struct jail *jail, const struct lookup *entry);
void jail_end_making(const struct jail *jail, const struct lookup *entry, bool is_made);
