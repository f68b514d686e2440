/* Who may use the console. A link holds a code, which the page exchanges once for a token.
 *
 * The link that is handed to a browser stands on a command line, where other users of the machine
 * can read it. So it lasts a minute. And if any code comes a second time, one of the two senders
 * was not the person, so the token that it gave is revoked. */
#pragma once

#include <stdbool.h>

struct sessions;

struct sessions *sessions_new(void);
/* The code for a new link. It belongs to the sessions. */
const char *sessions_add_code(struct sessions *sessions, bool is_for_command_line);

struct session_start {
    const char *token; /* NULL if the code is refused; it belongs to the sessions */
    bool is_second_use, was_on_command_line;
};
struct session_start sessions_start(struct sessions *sessions, const char *code);
bool sessions_have(const struct sessions *sessions, const char *token);
void sessions_free(struct sessions *sessions);
