/* The server's hold on the gateway (gateway/gateway.h). It is started ahead or on first need, and
 * replaced when it has died or when a file that its jail was granted has been. */
#pragma once

#include <sys/queue.h>

#include "aws/launch_basis.h"
#include "gateway/rules.h"
#include "gateway_control/authority.h"
#include "proc/child.h"

/* All that it points to must outlive the gateway. */
struct gateway_options {
    struct spawner *spawner;
    struct launch_basis *basis; /* a sealed one */
    const struct strv *host_patterns;
    const struct rules *rules;
    const char *cache;
    const struct strv *tunnels;
    const char *journal; /* its folder, or NULL if it is off */
    const char *undo;    /* the name of what is saved */
    struct authority_files *authority;
};

struct gateway_process;

struct gateway_process *gateway_process_new(const struct gateway_options *options);
const struct gateway_options *gateway_process_options(const struct gateway_process *gateway);
/* Begins the slow parts of a first request: it has a resolver load, and the table built. Nothing is
 * sent, and no credentials are looked for. The resolver is let go after `idle_seconds`. */
void gateway_process_warm_up(struct gateway_process *gateway, long idle_seconds);
/* Starts the gateway itself, once after gateway_process_warm_up(). Either text may be NULL. */
void gateway_process_start_ahead(struct gateway_process *gateway, const char *cli_version,
                                 const char *cli_ca_file);
/* Whether one has been started, and has not ended. */
bool gateway_process_is_running(const struct gateway_process *gateway);
/* Why the last one could not start, or NULL. */
const char *gateway_process_failure(const struct gateway_process *gateway);
/* Whether what a CLI has said of itself is fit to be a file's name and a path. */
bool gateway_process_accepts(const char *cli_version, const char *cli_ca_file);
/* A number that grows when the user's AWS files or sign-ins have changed. */
json_int_t gateway_process_files_version(struct gateway_process *gateway);
/* The certificate of the proxy's authority, which is made on first need; or NULL. */
const char *gateway_process_authority(struct gateway_process *gateway);
/* As resolvers_awaited(). */
char *gateway_process_awaited(const struct gateway_process *gateway, const char *profile);
/* It must have no clients. */
void gateway_process_free(struct gateway_process *gateway);

/* A permit on its way to the gateway, or in use there. The owner fills in the first six, and keeps
 * all in place until it detaches. */
struct gateway_client {
    char *cli_version, *cli_ca_file;
    int link, control; /* the gateway's ends */
    bool is_proxy;
    int alarm; /* for the proxy, as in gateway/permit.h; or -1 */

    LIST_ENTRY(gateway_client) entry;
    bool is_listed;
};

/* If the gateway cannot start or dies, the client is turned away, perhaps before this returns. */
void gateway_process_attach(struct gateway_process *gateway, struct gateway_client *client);
/* Does nothing for one that is not attached. */
void gateway_process_detach(struct gateway_client *client);
/* Detaches the client, writes the reason to its control socket, and closes that socket. */
void gateway_process_turn_away(struct gateway_client *client, const char *reason);
