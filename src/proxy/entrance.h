/* The server's side of the proxy, for the programs of one stage. It takes their connections and
 * hands them to the gateway under the call's own rules, so no program has a say in which rules
 * apply.
 *
 *   supervisor, or Python ── feed ──┐
 *                                   ├─▶ handover.h ──▶ gateway ──▶ program_runs.h ──▶ audit log
 *   listener, with a password ──────┘
 *
 * Nothing is started until the first connection comes. */
#pragma once

#include "proxy/program_runs.h"

struct entrance;

/* `argv` is the stage's, by which a listener's connections are logged. `alarm` is as in
 * gateway/permit.h, or -1, and must outlive the entrance. */
struct entrance *entrance_new(struct program_owner owner, const struct strv *argv, int alarm);
/* The user and password that a listener's connections must give, with a colon between them. */
const char *entrance_login(const struct entrance *entrance);
/* Both take over the descriptor. sandbox/feed.h describes a feed. A listener that a program holds
 * too could make the server wait, so it is taken only as the first message, and with
 * `brings_listener`. */
void entrance_add_feed(struct entrance *entrance, int feed, bool brings_listener);
void entrance_add_listener(struct entrance *entrance, int listener);
/* From here on nothing is sent, and what is under way is cut off. It may be called again. */
void entrance_close(struct entrance *entrance);
/* `code` is logged for each program whose own is not known. */
void entrance_free(struct entrance *entrance, int code);
