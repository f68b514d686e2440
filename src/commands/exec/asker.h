/* Puts the questions of `aws-mcp exec` on the terminal that the program is using. Meanwhile the
 * program gets no input, and nothing that it prints goes anywhere. */
#pragma once

#include "approval/consent.h"
#include "terminal/job_control.h"
#include "terminal/typed_answer.h"

/* A zeroed struct with the first five set. It must not move while a question is open. */
struct exec_asker {
    struct event_base *base;
    struct relay *relay; /* NULL if there is no terminal */
    struct job_control *job;
    const char *approve_line;
    bool uses_terminal; /* otherwise it only says where the question waits */

    struct consent *consent;
    char *prompt;        /* NULL unless a question is open */
    struct event *timer; /* likewise */
    bool has_screen, has_given_notice;
    struct typed_answer typed;
};

struct consent_asker exec_asker_for_consent(struct exec_asker *asker);
