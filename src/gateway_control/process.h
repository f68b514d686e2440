/* The server's hold on the gateway (gateway/gateway.h). It is started on first need, and replaced
 * when it has died or when a file that its jail was granted has been. */
#pragma once

#include <sys/queue.h>

#include "aws/launch_plan.h"
#include "gateway/rules.h"
#include "proc/child.h"

/* All that it points to must outlive the gateway. */
struct gateway_options {
    struct spawner *spawner;
    struct launch_plan *plan; /* a sealed one */
    const struct strv *host_patterns;
    const struct rules *rules;
    const char *cache;
};

struct gateway_process;

struct gateway_process *gateway_process_new(const struct gateway_options *options);
const struct gateway_options *gateway_process_options(const struct gateway_process *gateway);
/* Whether one has been started, and has not ended. */
bool gateway_process_is_running(const struct gateway_process *gateway);
/* Why the last one could not start, or NULL. */
const char *gateway_process_failure(const struct gateway_process *gateway);
/* A number that grows when the user's AWS files or sign-ins have changed. */
json_int_t gateway_process_files_version(struct gateway_process *gateway);
/* As resolvers_awaited(). */
char *gateway_process_awaited(const struct gateway_process *gateway, const char *profile);
/* It must have no clients. */
void gateway_process_free(struct gateway_process *gateway);

/* A permit on its way to the gateway, or in use there. The owner fills in the first six, and keeps
 * all in place until it detaches or is told that the permit is lost. */
struct gateway_client {
    const char *cli_version, *cli_ca_file;
    int link, control; /* the gateway's ends */
    /* The gateway could not start, or has died. It may be called before attaching has returned. */
    void (*lost)(void *arg, const char *reason);
    void *arg;

    LIST_ENTRY(gateway_client) entry;
    bool is_listed;
};

void gateway_process_attach(struct gateway_process *gateway, struct gateway_client *client);
/* Does nothing for one that is not attached, or is lost. */
void gateway_process_detach(struct gateway_client *client);
