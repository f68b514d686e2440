/* The runs in the audit log of one stage's programs: one for each program and identity. The gateway
 * names a run as gateway/program.c describes it. */
#pragma once

#include "cli/cli.h"

struct program_runs;

/* Who the programs belong to. All of it must outlive them. */
struct program_owner {
    struct cli *cli;
    struct actor *actor;
    struct run_group *group;
    const char *tool; /* for the audit log; a literal */
};

struct program_runs *program_runs_new(struct program_owner owner);
/* The facts of a program for the gateway to name it by, as a new reference. Of its command line
 * they keep only its name, and its script or subcommand. */
json_t *program_runs_describe(json_int_t id, const struct strv *argv);
/* Has the run's start line written, and then answers on `socket`, which it takes over. */
void program_runs_enter(struct program_runs *runs, json_t *run, int socket);
/* Takes any report of the gateway's. */
void program_runs_note(struct program_runs *runs, const json_t *report);
/* Ends the runs of the program with this id. */
void program_runs_end(struct program_runs *runs, json_int_t id, int code);
/* Ends all that are left with this code. */
void program_runs_free(struct program_runs *runs, int code);
