/* Seatbelt, through macOS's sandbox-exec. It is built everywhere so that its profile is tested. */
#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include "sandbox/backend.h"
#include "sandbox/workspace_rules.h"

#define HELPER "/usr/bin/sandbox-exec"
/* Of two rules that name the same operation and match a path, the later one holds. */
#define TO_READ "file-read* file-clone"
#define TO_WRITE "file-write* file-link"
#define TO_RUN "file-map-executable process-exec"

/* The profile is one argument, and Seatbelt compiles it at each launch. */
enum { MAX_OTHERS_IN_TMP = 500 };

static const char base_rules[] =
    "(version 1)\n"
    "(deny default)\n"
    "(allow process-fork)\n"
    "(allow signal (target same-sandbox))\n"
    /* The default leaves these open. The first would show the environment of other processes. */
    "(deny process-info* nvram* iokit-get-properties)\n"
    "(allow process-info* (target self))\n"
    /* And these, with which a file can be changed through a descriptor that only reads. */
    "(deny system-fcntl (fcntl-command 80 110))\n"
    /* For Python's multiprocessing. */
    "(allow ipc-posix-sem)\n"
    "(allow sysctl-read (sysctl-name-prefix \"kern.sysv.\"))\n"
    "(allow sysctl-read (sysctl-name-prefix \"hw.\") (sysctl-name-prefix \"machdep.cpu.\")\n"
    "  (sysctl-name-prefix \"kern.os\") (sysctl-name \"kern.hostname\" \"kern.version\"\n"
    "  \"kern.argmax\" \"kern.maxfilesperproc\" \"kern.ngroups\" \"kern.usrstack64\"))\n"
    "(allow mach-lookup (global-name \"com.apple.system.opendirectoryd.libinfo\"))\n"
    "(allow file-read-metadata)\n"
    "(allow file-read* (literal \"/\" \"/dev/random\" \"/dev/urandom\"))\n"
    "(allow file-read* file-write-data (literal \"/dev/null\" \"/dev/zero\")\n"
    "  (subpath \"/dev/fd\"))\n"
    /* Only a terminal that the jail has made itself carries this extension. */
    "(allow pseudo-tty)\n"
    "(allow file-read* file-write* file-ioctl (literal \"/dev/ptmx\")\n"
    "  (require-all (regex #\"^/dev/ttys[0-9]+$\") (extension \"com.apple.sandbox.pty\")))\n";

/* Names are looked up through a daemon, whose socket is the one outside socket allowed. */
static const char network_rules[] =
    "(allow network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\")\n"
    "  (control-name \"com.apple.netsrc\"))\n"
    "(allow system-socket (socket-domain AF_INET) (socket-domain AF_INET6) (socket-domain "
    "AF_UNIX))\n"
    "(allow network-bind network-inbound (local ip))\n"
    "(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))\n"
    "(allow sysctl-read (sysctl-name-prefix \"net.\"))\n"
    "(allow mach-lookup (global-name \"com.apple.SystemConfiguration.configd\"\n"
    "  \"com.apple.SystemConfiguration.DNSConfiguration\" \"com.apple.trustd.agent\"))\n";

/* For credential helpers: an agent's socket, and the keychain. */
static const char local_socket_rules[] =
    "(allow network-outbound (remote unix-socket))\n"
    "(allow mach-lookup (global-name \"com.apple.SecurityServer\" \"com.apple.securityd.xpc\"\n"
    "  \"com.apple.secd\" \"com.apple.trustd\" \"com.apple.security.agent\"\n"
    "  \"com.apple.security.authhost\"))\n"
    "(allow file-read* (subpath \"/private/var/db/mds\") (subpath \"/Library/Keychains\"))\n"
    "(allow ipc-posix-shm* (ipc-posix-name \"com.apple.AppleDatabaseChanged\"))\n";

/* A profile cannot tell who made a file. So what /tmp holds now counts as other programs'. */
static char *seatbelt_open(struct sandbox *sandbox)
{
    file_list("/tmp", false, &sandbox->others_in_tmp);
    return path_is_program(HELPER) ? NULL : text_copy(HELPER " is missing");
}

/* Adds a filter, such as (subpath "/usr"), on the `path` with `more` after it. */
static void add_filter(struct buf *profile, const char *kind, const char *path, const char *more)
{
    AUTO_FREE char *whole = text_format("%s%s", text_equal(path, "/") && *more ? "" : path, more);
    buf_printf(profile, " (%s \"", kind);
    for (const unsigned char *at = (const unsigned char *)whole; *at; at++) {
        if (*at < ' ')
            buf_printf(profile, "\\x%02x", *at);
        else
            buf_printf(profile, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    buf_add_text(profile, "\")");
}

/* `rule` is such as "allow file-read*". */
static void add_rule(struct buf *profile, const char *rule, const char *kind, const char *path,
                     const char *more)
{
    buf_printf(profile, "(%s", rule);
    add_filter(profile, kind, path, more);
    buf_add_text(profile, ")\n");
}

static void allow(struct buf *profile, const struct sandbox_policy *policy, const char *path,
                  bool writes)
{
    add_rule(profile, writes ? "allow " TO_READ " " TO_WRITE : "allow " TO_READ, "subpath", path,
             "");
    if (policy->run_writable || strv_has(&policy->readable, path))
        add_rule(profile, "allow " TO_RUN, "subpath", path, "");
}

static void add_grants(struct buf *profile, const struct sandbox_policy *policy, bool in_workspace)
{
    const struct strv *lists[] = {&policy->readable, &policy->writable};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        STRV_FOREACH (path, lists[i])
            if (sandbox_is_workspace_entry(policy, path) == in_workspace)
                allow(profile, policy, path, lists[i] == &policy->writable);
}

static void add_shared_folders(struct buf *profile, const struct sandbox *sandbox,
                               const struct sandbox_policy *policy)
{
    const struct sandbox_shared *shared = &policy->shared;
    const char *deny_all = "deny " TO_READ " " TO_WRITE " " TO_RUN;
    if (sandbox->others_in_tmp.count <= MAX_OTHERS_IN_TMP) {
        allow(profile, policy, shared->tmp, !shared->only_reads);
        STRV_FOREACH (name, &sandbox->others_in_tmp) {
            AUTO_FREE char *entry = path_join(shared->tmp, name);
            add_rule(profile, deny_all, "subpath", entry, "");
        }
    }
    /* bash 3.2 keeps a here-document there, whatever TMPDIR says. */
    add_rule(profile, "allow " TO_READ " " TO_WRITE, "prefix", shared->tmp, "/sh-thd");
    allow(profile, policy, shared->workspace, !shared->only_reads);
    add_rule(profile, deny_all, "prefix", shared->tmp, "/" SCRATCH_PREFIX);
}

/* Denies the hidden entries at the workspace's top. */
static void deny_hidden(struct buf *profile, const char *operations, const char *workspace,
                        const char *const *exceptions)
{
    buf_printf(profile, "(deny %s (require-all", operations);
    add_filter(profile, "prefix", workspace, "/.");
    for (; *exceptions; exceptions++) {
        AUTO_FREE char *name = text_format("/%.*s", (int)strcspn(*exceptions, "*"), *exceptions);
        buf_add_text(profile, " (require-not");
        add_filter(profile, text_ends(*exceptions, "*") ? "prefix" : "subpath", workspace, name);
        buf_add_char(profile, ')');
    }
    buf_add_text(profile, "))\n");
}

/* Denies writing at and beneath any entry of the workspace that fits `pattern`, in either case. */
static void deny_name(struct buf *profile, const char *workspace, const char *pattern)
{
    buf_add_text(profile, "(deny " TO_WRITE " (require-all");
    add_filter(profile, "subpath", workspace, "");
    buf_add_text(profile, " (regex #\"/");
    for (const char *at = pattern; *at; at++) {
        if (*at == '*')
            buf_add_text(profile, "[^/]*");
        else if (isalpha((unsigned char)*at))
            buf_printf(profile, "[%c%c]", *at, toupper((unsigned char)*at));
        else
            buf_printf(profile, "%s%c", *at == '.' ? "\\" : "", *at);
    }
    buf_add_text(profile, "(/|$)\")))\n");
}

static void add_workspace_rules(struct buf *profile, const struct sandbox_policy *policy)
{
    const char *workspace = policy->shared.workspace;
    if (policy->shared.only_reads) {
        deny_hidden(profile, TO_READ " " TO_RUN, workspace, workspace_readable_hidden_names);
        return;
    }
    deny_hidden(profile, TO_WRITE, workspace, workspace_writable_hidden_names);
    for (const char *const *name = workspace_protected_names; *name; name++)
        deny_name(profile, workspace, *name);
    STRV_FOREACH (entry, &policy->unprotected) {
        add_rule(profile, "allow " TO_WRITE, "subpath", entry, "");
        buf_add_text(profile, "(allow " TO_WRITE " (require-all");
        add_filter(profile, "prefix", entry, ".");
        buf_add_text(profile, " (regex #\"\\." SANDBOX_DOWNLOAD_SUFFIX "$\")))\n");
    }
    /* The rules go by the workspace's path, so neither it nor a folder above it may move. */
    AUTO_BUF folder = {0};
    for (buf_add_text(&folder, workspace); folder.len;
         buf_truncate(&folder, (size_t)(strrchr(folder.data, '/') - folder.data)))
        add_rule(profile, "deny " TO_WRITE, "literal", folder.data, "");
    add_rule(profile, "allow file-write-mode file-write-times", "literal", workspace, "");
}

static void allow_sockets_in(struct buf *profile, const char *folder)
{
    for (const char *const *rule =
             WORDS("network-bind network-inbound (local", "network-outbound (remote");
         *rule; rule++) {
        buf_printf(profile, "(allow %s unix-socket", *rule);
        add_filter(profile, "subpath", folder, "");
        buf_add_text(profile, "))\n");
    }
}

/* The proxy's port and nothing else. No rule lets the jail bind a port, or look a name up. */
static void add_proxy_rules(struct buf *profile, const struct sandbox_proxy *proxy)
{
    if (proxy->is_open || proxy->broker_socket)
        buf_add_text(profile,
                     "(allow system-socket (socket-domain AF_INET) (socket-domain AF_UNIX))\n");
    if (proxy->is_open)
        buf_printf(profile, "(allow network-outbound (remote tcp4 \"localhost:%d\"))\n",
                   proxy->listener_port);
    if (proxy->broker_socket) {
        AUTO_FREE char *path = path_resolve(proxy->broker_socket, NULL);
        buf_add_text(profile, "(allow network-outbound (remote unix-socket");
        add_filter(profile, "literal", path ? path : proxy->broker_socket, "");
        buf_add_text(profile, "))\n");
    }
}

static char *seatbelt_prepare(struct sandbox *sandbox, const struct sandbox_policy *policy,
                              struct sandbox_launch *launch)
{
    AUTO_BUF profile = {0};
    buf_add_text(&profile, base_rules);
    if (policy->network)
        buf_add_text(&profile, network_rules);
    add_proxy_rules(&profile, &policy->proxy);
    STRV_FOREACH (terminal, &policy->terminals)
        for (const char *const *name = WORDS(terminal, "/dev/tty"); *name; name++)
            add_rule(&profile, "allow file-read* file-write-data file-ioctl", "literal", *name, "");
    if (policy->network || policy->proxy.is_open)
        STRV_FOREACH (folder, &policy->socket_folders)
            allow_sockets_in(&profile, folder);
    if (policy->network && policy->local_sockets)
        buf_add_text(&profile, local_socket_rules);
    if (policy->shared.workspace)
        add_shared_folders(&profile, sandbox, policy);
    add_grants(&profile, policy, false);
    if (policy->shared.workspace)
        add_workspace_rules(&profile, policy);
    add_grants(&profile, policy, true);
    STRV_FOREACH (path, &policy->named) {
        buf_add_text(&profile, "(deny file-write-create (require-all (vnode-type SYMLINK)");
        add_filter(&profile, "literal", path, "");
        buf_add_text(&profile, "))\n");
    }
    sandbox_launch_wrap(launch, HELPER, WORDS("-p", profile.data, "--"));
    return NULL;
}

static void seatbelt_list_gaps(const struct sandbox *sandbox, struct strv *gaps)
{
    strv_add(gaps, "Seatbelt does not hide whether a file exists or its size.");
    strv_add(gaps,
             sandbox->others_in_tmp.count > MAX_OTHERS_IN_TMP
                 ? "/tmp has too many entries to close one by one, so commands have only $TMPDIR."
                 : "What other programs put in /tmp after the server has started is open to "
                   "commands.");
    strv_add(gaps, "A call can connect to the local sockets of this server's other calls.");
    strv_add(gaps, "A command can move a folder that holds a .git into or out of the workspace.");
    strv_add(gaps, "Seatbelt does not say which path it refused, or that a pipe's writer failed.");
    strv_add(gaps, "On macOS a process that leaves both its parent and its process group can "
                   "outlive its call. It stays confined.");
}

const struct sandbox_backend seatbelt_backend = {
    .name = "seatbelt",
    .network_needs_trial = true,
    .unsupervised_proxy_way = PROXY_BY_LISTENER,
    .open = seatbelt_open,
    .prepare = seatbelt_prepare,
    .list_gaps = seatbelt_list_gaps,
};
