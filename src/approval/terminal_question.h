/* Asks the person at this program's terminal, for `aws-mcp run` and `aws-mcp approve`. */
#pragma once

#include <event2/event.h>

#include "base/json.h"
#include "terminal/lock.h"

#define TERMINAL_QUESTION_WITHDRAWN "\nThis question was answered elsewhere, or withdrawn.\n"

/* The text with its choices, up to where the person types. Allocated. */
char *terminal_question_prompt(const char *text, const json_t *choices);
/* What a line that they type means: "no", "once", "same" or "rest". */
const char *terminal_question_answer(const char *line);

/* A zeroed struct with the first four set. It must not move while a question is open. */
struct terminal_question {
    struct event_base *base;
    /* Gets "no", "once", "same" or "rest", which may not have been offered; or "dismissed" if the
     * input has ended. The question is closed by then. */
    void (*answered)(void *arg, const char *answer);
    void *arg;
    const char *lock_path; /* as for terminal/lock.h */

    struct event *timer; /* NULL unless a question is open */
    int terminal;
    struct terminal_lock lock;
    char *prompt; /* until it has been shown */
};

/* `text` has to be safe for a terminal. False if there is none, or if a program under
 * `aws-mcp exec` prints on it, which could forge the question. */
bool terminal_question_ask(struct terminal_question *question, const char *text,
                           const json_t *choices);
/* Drops any question that is open, and says so on the terminal. */
void terminal_question_withdraw(struct terminal_question *question);
/* Likewise, for a question that stays open for others. */
void terminal_question_leave(struct terminal_question *question);
