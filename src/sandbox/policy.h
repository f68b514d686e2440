/* What one jail allows, as plain data. Anything not listed is refused. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/strv.h"

/* What commands may write in the workspace. The last two are for a machine that cannot enforce the
 * first. */
enum workspace_writes {
    WORKSPACE_WRITES_GUARDED, /* all but the entries that workspace_rules.h protects */
    WORKSPACE_WRITES_ALL,
    WORKSPACE_WRITES_NONE,
};

/* The two folders that commands share with the user's other programs, and so get only in part. The
 * strings must outlive every copy of the policy. */
struct sandbox_shared {
    const char *workspace; /* NULL for a jail that runs no command, which has neither folder */
    enum workspace_writes workspace_writes;
    const char *tmp; /* of which commands get only the entries that they make; may be NULL */
    /* Both are closed to commands. The supervisor notes in the first which entries are theirs. With
     * no supervisor, bubblewrap gives them the second in place of /tmp. */
    const char *tmp_record, *tmp_stand_in;
    bool only_reads; /* neither is written, and the workspace's hidden entries are not read */
};

/* `aws s3 cp` writes a file under its name, a dot and this, and then renames it. So an entry that
 * is unprotected is so under those names too. It is both a shell's pattern and a regular
 * expression. */
#define SANDBOX_DOWNLOAD_SUFFIX                                                                    \
    "[0-9a-fA-F][0-9a-fA-F][0-9a-fA-F][0-9a-fA-F][0-9a-fA-F][0-9a-fA-F][0-9a-fA-F][0-9a-fA-F]"

/* The ways from a jail with no network to the server. It is set for one launch, by the owner of all
 * that it points to, and is not copied with the policy. */
struct sandbox_proxy {
    bool is_open;              /* programs may connect to the proxy */
    struct strv ports;         /* on loopback, which a supervisor leads there too; "*" for all */
    int listener_port;         /* with PROXY_BY_LISTENER: the proxy's, on loopback */
    const char *broker_socket; /* likewise: the path at which a shim finds its broker */
};

/* A zeroed struct allows nothing. Every path is absolute and has no link in it. */
struct sandbox_policy {
    struct strv readable; /* may also be executed */
    struct strv writable; /* may also be read */
    struct strv links;    /* those that lead to the grants, for a backend that rebuilds the tree */
    /* A grant above the workspace does not lift the workspace's rules, and one inside it does. */
    struct sandbox_shared shared;
    /* Entries of the workspace that may be made, changed and removed, whatever their names. */
    struct strv unprotected;
    /* The paths that the user has named, and the links on the way. Commands put no link there. */
    struct strv named;
    /* With the network or the proxy, a backend that can keep a jail's local sockets apart from all
     * others allows them. If it goes by paths, they have to be in these writable folders. */
    struct strv socket_folders;
    /* Pseudo-terminals that the server has made for the jail. With one, /dev/tty is open too. */
    struct strv terminals;
    struct sandbox_proxy proxy;
    /* For the jail's processes that have narrowed themselves, as in narrowing.h; or NULL. Like the
     * proxy, it is set for one launch. */
    const struct sandbox_policy *narrow;
    bool network;       /* IP */
    bool local_sockets; /* with the network: also those from outside the jail, if it can see them */
    bool run_writable;  /* whether files that the jail can write may be executed */
};

/* Grant what an absolute path leads to now. One that does not exist is passed over. Set `shared`
 * first. */
void sandbox_policy_allow_read(struct sandbox_policy *policy, const char *path);
void sandbox_policy_allow_write(struct sandbox_policy *policy, const char *path);
/* Like sandbox_policy_allow_read() for a path that the user did not name. It is passed over if it
 * goes through a link that a command could have planted. */
void sandbox_policy_infer_read(struct sandbox_policy *policy, const char *path);

enum sandbox_access { SANDBOX_READ, SANDBOX_WRITE };
enum sandbox_verdict {
    SANDBOX_GRANTED,      /* `readable` or `writable` covers it */
    SANDBOX_IN_WORKSPACE, /* allowed by the workspace's rules */
    SANDBOX_IN_TMP,       /* allowed only in an entry that commands have made */
    SANDBOX_CLOSED,       /* outside all of these */
    SANDBOX_PROTECTED,    /* in the workspace, and not to be written */
    SANDBOX_HIDDEN,       /* in the workspace, and not to be read */
};
/* It goes by the names alone, so `path` must have no link in it. */
enum sandbox_verdict sandbox_policy_judge(const struct sandbox_policy *policy, const char *path,
                                          enum sandbox_access access);

/* The grant or shared folder that covers what an absolute path leads to, or NULL. These three take
 * a shared folder as a whole, and so err on the side of "commands can". */
const char *sandbox_policy_reader(const struct sandbox_policy *policy, const char *path);
const char *sandbox_policy_writer(const struct sandbox_policy *policy, const char *path);
/* Whether a command could change what the path leads to: by writing there, or through a link. */
bool sandbox_policy_can_influence(const struct sandbox_policy *policy, const char *path);
/* The shared folders and the grants that allow just that access: what may be written is not also
 * listed for reading. */
struct strv sandbox_policy_list(const struct sandbox_policy *policy, enum sandbox_access access);

/* Adds a fingerprint that changes when a jail made now would differ from one made before. */
void sandbox_policy_fingerprint(const struct sandbox_policy *policy, struct buf *fingerprint);
/* The hidden entries of the workspace that exist now, and that the policy closes. */
struct strv sandbox_policy_hidden_entries(const struct sandbox_policy *policy);
void sandbox_policy_copy(struct sandbox_policy *copy, const struct sandbox_policy *policy);
void sandbox_policy_free(struct sandbox_policy *policy);

/* The first of `folders` within which the resolved `path` lies, or NULL. */
const char *sandbox_covering(const struct strv *folders, const char *path);
/* Whether the resolved `path` lies in the workspace, and is not the workspace itself. */
bool sandbox_is_workspace_entry(const struct sandbox_policy *policy, const char *path);
/* Whether the workspace lies within `folder`. */
bool sandbox_covers_workspace(const struct sandbox_policy *policy, const char *folder);
/* Whether a supervised jail may write the resolved `path` by itself. The kernel cannot close a path
 * beneath a grant, so what a grant above the workspace allows is left to the supervisor. */
bool sandbox_kernel_writes(const struct sandbox_policy *policy, const char *path);
