/* Stands between the user's terminal and a new pseudo-terminal, which a program gets in its place.
 *
 *   keys     the user's terminal ──▶ the pseudo-terminal, while the program has the keyboard
 *   output   the pseudo-terminal ──▶ the user's terminal
 *            a new pipe ──▶ each pipe that the program was to write (piped.h)
 *
 * The user's terminal is raw while keys are read from it, and otherwise as it was found. */
#pragma once

#include <event2/event.h>

#include "base/fd.h"
#include "terminal/screen.h"

struct relay;

/* All are called from the loop. */
struct relay_listener {
    void (*entered)(void *arg); /* the Enter key has gone to the program */
    /* A key such as Ctrl-C is about to signal the program's own process group. Without the relay it
     * would have reached those who started this process too. */
    void (*signalled)(void *arg, int signal);
    void (*hung_up)(void *arg); /* the user's terminal has gone */
    void *arg;
};

/* Puts the program's descriptors in place of those in `fds` that lead to a terminal or a pipe for
 * output. They stay the relay's. Returns NULL if this process has no terminal, or else with an
 * allocated `*problem`. `lock_path` is as for lock.h. */
struct relay *relay_open(struct event_base *base, struct fd_map *fds, const char *lock_path,
                         struct relay_listener listener, char **problem);
/* The program's end of the pseudo-terminal, and its path. */
int relay_program_end(const struct relay *relay);
const char *relay_program_path(const struct relay *relay);
const struct screen *relay_screen(const struct relay *relay);

/* Whether this process is in the foreground, and so may read the user's terminal. */
bool relay_in_foreground(const struct relay *relay);
/* Whether the terminal sends its signals to this process's group. */
bool relay_is_controlling(const struct relay *relay);
/* Whether a whole line has been typed that no program has read. */
bool relay_has_unread_line(const struct relay *relay);
/* Whether Ctrl-C has signalled anything of the program's with no call of `signalled`. */
bool relay_has_untold_interrupt(const struct relay *relay);
/* Whether no other process is asking on the terminal. */
bool relay_is_free(const struct relay *relay);
/* Whether the terminal has yet to take some of what was printed or said. */
bool relay_is_behind(const struct relay *relay);
/* Whether the program reads single keys, as an editor or a shell at its prompt does. */
bool relay_program_draws(const struct relay *relay);

/* Only in the foreground. Giving it again makes the terminal raw again. */
void relay_give_keyboard(struct relay *relay, bool is_given);
/* Gives the pseudo-terminal the size of the user's, and returns its rows. */
int relay_resize(struct relay *relay);
/* Stops all of the program's input and output, or lets it go on. */
void relay_hold(struct relay *relay, bool is_held);
/* In the foreground and while the program is held: takes the screen, and has all keys go to
 * `typed`. relay_give_back() ends that. False if another process is asking on it. */
bool relay_take(struct relay *relay, void (*typed)(void *arg, const char *bytes, size_t len),
                void *arg);
void relay_give_back(struct relay *relay);
/* Shows text of the server's own, after what the program has printed so far. */
void relay_say(struct relay *relay, const char *text);
/* Does to the program what Ctrl-C does. False if it does not have the keyboard. */
bool relay_interrupt(struct relay *relay);

/* Once the program has ended: passes on what it has printed, as far as that takes no waiting.
 * Returns whether that was all. */
bool relay_drain(struct relay *relay);
/* Leaves the user's terminal as it was found. Does nothing for NULL. */
void relay_free(struct relay *relay);
