/* Asks the person at this program's terminal, for `aws-mcp run`. */
#pragma once

#include "approval/consent.h"

/* A zeroed struct with `base` set. It must not move while a question is open. */
struct terminal_question {
    struct event_base *base;
    struct event *timer; /* NULL unless a question is open */
    int terminal;
    struct consent *consent;
};

struct consent_asker terminal_question_asker(struct terminal_question *question);
/* Takes a terminal_question, and drops any question that is open. */
void terminal_question_close(void *question);
