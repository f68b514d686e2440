/* One run's pass for the gateway, on the server's side. gateway/pass.h describes what it is.
 * The functions after the first do nothing for NULL. */
#pragma once

#include "base/json.h"
#include "cli/gateway_process.h"

struct gateway_pass;

/* The report is as in audit/operations.h. The function must not end the pass. */
typedef void gateway_report_fn(void *arg, const json_t *report);

/* NULL and errno on failure. */
struct gateway_pass *gateway_pass_new(struct gateway_process *gateway, gateway_report_fn *heard,
                                      void *arg);
/* The worker's end of the door, which stays the pass's; or -1. */
int gateway_pass_door(const struct gateway_pass *pass);
/* What the worker has said of itself. Either may be NULL. */
void gateway_pass_note_cli(struct gateway_pass *pass, const char *version, const char *ca_file);
/* Until this is called, whoever comes to the door waits. If there is no gateway to be had, the
 * reason is written on the door, and that is closed. */
void gateway_pass_issue(struct gateway_pass *pass);
/* Passes on the last reports, ends what is under way, and clears the pointer. */
void gateway_pass_end(struct gateway_pass **pass);
