/* One permit for the gateway, on the server's side. gateway/permit.h describes what it is.
 * The functions after the first do nothing for NULL. */
#pragma once

#include "base/json.h"
#include "gateway_control/process.h"

struct gateway_permit;

/* Neither function may end the permit. */
struct gateway_listener {
    void (*heard)(void *arg, const json_t *report); /* for run_group_note() */
    /* It takes over `socket`, as consent_add() in approval/consent.h does. */
    void (*asked)(void *arg, json_t *question, int socket);
    void *arg;
};

/* NULL and errno on failure. */
struct gateway_permit *gateway_permit_new(struct gateway_process *gateway, bool only_reads,
                                          struct gateway_listener listener);
/* The worker's end of the control socket, which stays the permit's; or -1. */
int gateway_permit_control(const struct gateway_permit *permit);

struct gateway_run {
    const char *cli_version, *cli_ca_file; /* as a worker has reported them; may be NULL */
    const char *profile;                   /* NULL for the proxy */
    const char *call;                      /* its id, or NULL */
    bool is_proxy, rehearses, follows_plan;
    int alarm;      /* for the proxy, as in gateway/permit.h; or -1. It must outlive the permit */
    json_t *logged; /* for the CLI, as from audit_describe() */
};

/* Until this is called, the run's requests wait. If the gateway cannot start, the server writes the
 * reason to the control socket and closes it. */
void gateway_permit_issue(struct gateway_permit *permit, struct gateway_run run);
/* Passes on the reports that have arrived. */
void gateway_permit_catch_up(struct gateway_permit *permit);
/* Passes on the last reports, ends what is under way, and clears the pointer. */
void gateway_permit_end(struct gateway_permit **permit);
