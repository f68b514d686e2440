/* The program at the other end of a connection to the proxy, and its place in the audit log.
 *
 * A program has one run in the log for each identity that it uses. The gateway learns the identity
 * only from a request, so it has the server write the run's start line before it goes on. */
#pragma once

#include "gateway/permit.h"

/* The owner sets the first three, and zeroes the rest. */
struct program {
    struct permit *permit;
    json_t *facts;  /* as the server has described it; the owner's */
    json_t *misled; /* likewise: the "stand_ins" that it must not use, and the "reason"; or NULL */
    json_t *run;    /* the last one that is known to be in the log */
    json_t *logged; /* that run, as from audit_describe() */
};

/* Makes the run with this identity the current one. Both may be NULL. Returns NULL, or an allocated
 * reason why nothing may be sent. */
char *program_enter_run(struct program *program, const char *profile, const char *key_id);
/* Like permit_report(), for the current run. */
bool program_report(const struct program *program, json_t *report);
/* Tells the server what to advise if the call fails. With `is_certain`, something was left undone,
 * so it is said in any case. Takes over `hint`. */
void program_hint(const struct program *program, char *hint, bool is_certain);
void program_free(struct program *program);
