/* One run's pass for the gateway, on the server's side. gateway/pass.h describes what it is.
 * The functions after the first do nothing for NULL. */
#pragma once

#include "base/json.h"
#include "gateway_control/process.h"

struct gateway_pass;

/* Neither function may end the pass. */
struct gateway_listener {
    void (*heard)(void *arg, const json_t *report); /* as in audit/operations.h */
    /* It takes over `socket`, as consent_add() in approval/consent.h does. */
    void (*asked)(void *arg, json_t *question, int socket);
    void *arg;
};

/* NULL and errno on failure. */
struct gateway_pass *gateway_pass_new(struct gateway_process *gateway, bool only_reads,
                                      struct gateway_listener listener);
/* The worker's end of the door, which stays the pass's; or -1. */
int gateway_pass_door(const struct gateway_pass *pass);
/* What the worker has said of itself. Either may be NULL. */
void gateway_pass_note_cli(struct gateway_pass *pass, const char *version, const char *ca_file);
/* Holds a sealed pass to the identity that its audit line names: the key, or without one the
 * profile. Both must outlive the pass. */
void gateway_pass_hold_to(struct gateway_pass *pass, const char *profile, const char *key_id);
/* Until this is called, whoever comes to the door waits. If there is no gateway to be had, the
 * reason is written on the door, and that is closed. */
void gateway_pass_issue(struct gateway_pass *pass);
/* Passes on the last reports, ends what is under way, and clears the pointer. */
void gateway_pass_end(struct gateway_pass **pass);
