/* A backend translates a policy into what one mechanism of the system understands. */
#pragma once

#include "base/fd.h"
#include "base/strv.h"
#include "sandbox/supervisor/supervisor.h"

/* A backend with what it has found out and compiled. */
struct sandbox {
    const struct sandbox_backend *backend;
    const char *search_path; /* where to look for a helper program */
    const char *self;        /* this program */
    int max_abi;             /* Landlock: use no later ABI than this; 0 for the kernel's */

    int abi;
    char *why_unsupervised; /* on Linux, if the supervisor cannot work; otherwise NULL */
    bool has_own_sockets;   /* a jail with the network may use the local sockets that it makes */
    bool can_narrow;        /* as in narrowing.h */
    bool has_old_helper;    /* bubblewrap: it cannot close the folders above the grants */
    char *helper;
    struct strv others_in_tmp; /* Seatbelt: the entries that /tmp had when the server started */
    /* seccomp programs, by what is supervised. For each: with no network, with it, with local
     * sockets too, and with the proxy. */
    struct buf filters[SUPERVISE_FILES_AND_STATS + 1][4];
};

/* One program about to start. A backend may rewrite any of it. */
struct sandbox_launch {
    char *program;
    struct strv argv;
    struct strv env;
    const char *folder;
    struct fd_map fds;
    struct fd_map held; /* the backend's own descriptors, closed after the fork */
    const struct buf *filter;
    int feed; /* of sandbox/feed.h, or -1 */

    bool is_supervised;
    struct supervisor_options supervision;
    int to_keeper, from_program; /* a socket pair, over which the filter's listener is sent */
};

/* How the programs of a jail with no network reach the proxy. */
enum sandbox_proxy_way {
    PROXY_OUT_OF_REACH,
    PROXY_BY_SUPERVISOR,   /* it makes each connection, and sends it on the launch's feed */
    PROXY_BY_OWN_LOOPBACK, /* the jail has one, and a listener there is sent on the feed */
    PROXY_BY_LISTENER,     /* the server listens on the machine's, and the jail may use that port */
};

/* Functions that return `char *` give NULL, or an allocated message on failure. */
struct sandbox_backend {
    const char *name;
    /* Whether a file or link outside the grants is missing in the jail, rather than refused. */
    bool hides_ungranted;
    /* Whether a jail with the network has rules of its own, which the system could reject. */
    bool network_needs_trial;
    enum sandbox_proxy_way unsupervised_proxy_way;
    /* Checks that the mechanism is there. Only a trial launch shows that it works. */
    char *(*open)(struct sandbox *sandbox);
    /* Before the fork. */
    char *(*prepare)(struct sandbox *sandbox, const struct sandbox_policy *policy,
                     struct sandbox_launch *launch);
    /* After a failed trial launch: gives up something that only a newer helper or kernel can do,
     * and returns whether there was any such thing. May be NULL. */
    bool (*ask_for_less)(struct sandbox *sandbox);
    /* In the keeper before it forks, and in the program between fork and exec. Either may be NULL.
     * False and errno on failure. */
    bool (*confine_keeper)(const struct sandbox_launch *launch);
    bool (*enter)(const struct sandbox_launch *launch);
    /* In the keeper of a supervised launch: supervisor_start(). */
    bool (*supervise)(int listener, const struct sandbox_policy *policy,
                      const struct supervisor_options *supervision, struct supervisor_links links);
    /* With `can_narrow`: the ruleset of narrowing.h, or -1 and errno. */
    int (*open_narrow_ruleset)(const struct sandbox *sandbox, const struct sandbox_policy *narrow);
    /* Whether signals to processes outside are stopped. NULL means that they are. */
    bool (*stops_signals)(const struct sandbox *sandbox);
    /* Adds a sentence for each thing that this backend cannot do on this machine. */
    void (*list_gaps)(const struct sandbox *sandbox, struct strv *gaps);
};

extern const struct sandbox_backend landlock_backend, bubblewrap_backend, seatbelt_backend;

/* This system's backends, best first, and its folders that hold no user's data. */
extern const struct sandbox_backend *const sandbox_backends[];
extern const char *const sandbox_system_paths[];

void sandbox_close(struct sandbox *sandbox);
bool sandbox_is_supervised(const struct sandbox *sandbox);
enum sandbox_proxy_way sandbox_proxy_way(const struct sandbox *sandbox);
/* Why this sandbox can neither keep a command from changing modes nor close a path beneath a grant;
 * or NULL if it can. */
const char *sandbox_why_weak(const struct sandbox *sandbox);
/* With no supervisor, the shared folders are granted whole or not at all. The workspace stays
 * writable only if it `is_named`, and so was chosen for that. */
void sandbox_adapt_shared(const struct sandbox *sandbox, struct sandbox_shared *shared,
                          bool is_named);
/* Makes it a supervised launch. False and errno on failure. */
bool sandbox_launch_supervise(struct sandbox_launch *launch, struct supervisor_options supervision);
/* Makes the launch run `helper` with `options` in front of the program's own arguments. */
void sandbox_launch_wrap(struct sandbox_launch *launch, const char *helper,
                         const char *const *options);
void sandbox_launch_free(struct sandbox_launch *launch);
