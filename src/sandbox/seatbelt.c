/* Seatbelt, through macOS's sandbox-exec. It is built everywhere so that its profile is tested. */
#include "base/path.h"
#include "base/text.h"
#include "sandbox/backend.h"

#define HELPER "/usr/bin/sandbox-exec"

static const char base_rules[] =
    "(version 1)\n"
    "(deny default)\n"
    "(allow process-fork)\n"
    "(allow signal (target same-sandbox))\n"
    /* The default leaves these open. The first would show the environment of other processes. */
    "(deny process-info* nvram* iokit-get-properties)\n"
    "(allow process-info* (target self))\n"
    "(allow ipc-posix-sem)\n" /* for Python's multiprocessing */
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
    "(allow mach-lookup (global-name \"com.apple.SecurityServer\" \"com.apple.securityd.xpc\"))\n";

static char *seatbelt_open(struct sandbox *sandbox)
{
    return path_is_program(HELPER) ? NULL : text_copy(HELPER " is missing");
}

/* Adds a rule for each path: `before`, a filter for all below the path, and `after`. */
static void add_rules(struct buf *profile, const char *before, const struct strv *paths,
                      const char *after)
{
    STRV_FOREACH (path, paths) {
        buf_printf(profile, "(allow %s (subpath \"", before);
        for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
            if (*at < ' ')
                buf_printf(profile, "\\x%02x", *at);
            else
                buf_printf(profile, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
        }
        buf_printf(profile, "\")%s)\n", after);
    }
}

static void add_grants(struct buf *profile, const char *operations, const struct strv *paths)
{
    add_rules(profile, operations, paths, "");
}

static char *seatbelt_prepare(struct sandbox *sandbox, const struct sandbox_policy *policy,
                              struct sandbox_launch *launch)
{
    AUTO_BUF profile = {0};
    buf_add_text(&profile, base_rules);
    if (policy->network) {
        buf_add_text(&profile, network_rules);
        add_rules(&profile, "network-bind network-inbound (local unix-socket",
                  &policy->socket_folders, ")");
        add_rules(&profile, "network-outbound (remote unix-socket", &policy->socket_folders, ")");
    }
    if (policy->network && policy->local_sockets)
        buf_add_text(&profile, local_socket_rules);
    add_grants(&profile, "file-read* file-map-executable process-exec", &policy->readable);
    add_grants(&profile, "file-read* file-write*", &policy->writable);
    if (policy->run_writable)
        add_grants(&profile, "file-map-executable process-exec", &policy->writable);
    sandbox_launch_wrap(launch, HELPER, WORDS("-p", profile.data, "--"));
    return NULL;
}

static void seatbelt_list_gaps(const struct sandbox *sandbox, struct strv *gaps)
{
    strv_add(gaps, "Seatbelt does not hide whether a file exists or its size.");
    strv_add(gaps, "On macOS a process that leaves both its parent and its process group can "
                   "outlive its call. It stays confined.");
}

const struct sandbox_backend seatbelt_backend = {
    .name = "seatbelt",
    .network_needs_trial = true,
    .open = seatbelt_open,
    .prepare = seatbelt_prepare,
    .list_gaps = seatbelt_list_gaps,
};
