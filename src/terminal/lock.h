/* Several of these programs can share a terminal, as under `xargs -P`. Only one may ask on it at a
 * time, or a key would answer another question than the one at the prompt. They agree by locks on
 * one file, which end with their process. If that file cannot be had, each takes itself to be
 * alone.
 *
 * Each process group has its own lock, and only that of the foreground counts. So a job that is
 * stopped at its question holds up no other. */
#pragma once

#include <stdbool.h>

/* There may be one in a process. */
struct terminal_lock {
    int file;
    int terminal; /* it stays the caller's */
};

/* With `relays`, the others learn that a program's output reaches the terminal through this one. */
struct terminal_lock terminal_lock_open(const char *path, int terminal, bool relays);
/* False if another has it. */
bool terminal_lock_take(const struct terminal_lock *lock);
void terminal_lock_release(const struct terminal_lock *lock);
bool terminal_lock_is_anothers(const struct terminal_lock *lock);
bool terminal_lock_has_other_relays(const struct terminal_lock *lock);
void terminal_lock_close(struct terminal_lock *lock);
