/* Several of these programs can share a terminal, as under `xargs -P`. Only one may ask on it at a
 * time, or a key would answer another question than the one at the prompt. They agree by locks on
 * one file, which end with their process. If the file cannot be had, each takes itself to be alone.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* There may be one in a process. */
struct terminal_lock {
    int file;
    off_t place; /* of the terminal's bytes in it */
    bool is_taken;
    struct sigaction on_ctrl_z; /* as it was before that */
};

/* With `relays`, the others learn that a program's output reaches the terminal through this one. */
struct terminal_lock terminal_lock_open(const char *path, int terminal, bool relays);
/* False if another has it. Meanwhile Ctrl-Z is ignored, since it would hold the others up. */
bool terminal_lock_take(struct terminal_lock *lock);
void terminal_lock_release(struct terminal_lock *lock);
bool terminal_lock_is_anothers(const struct terminal_lock *lock);
bool terminal_lock_has_other_relays(const struct terminal_lock *lock);
void terminal_lock_close(struct terminal_lock *lock);
