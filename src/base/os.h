/* What differs between Linux and macOS. Failures leave the reason in errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/types.h>
#ifdef __APPLE__
#include <xlocale.h> /* older SDKs declare newlocale() only here */
#endif

/* A UTF-8 locale that every machine of this kind has. */
extern const char os_utf8_locale[];
/* Whether a process that has loaded Python and its libraries may fork without exec. */
extern const bool os_loaded_fork_is_safe;

/* Whether poll(2) works on a terminal. select(2) always does. */
extern const bool os_can_poll_terminals;
/* Whether os_adopt_orphans() has any effect. */
extern const bool os_can_adopt_orphans;

/* For the assistant, which otherwise takes GNU's for granted. */
#ifdef __APPLE__
#define OS_SHELL_AND_TOOLS                                                                         \
    "This is macOS: write for bash 3.2 (no mapfile or associative arrays) and BSD's sed, date "    \
    "and xargs, and there is no timeout command."
#else
#define OS_SHELL_AND_TOOLS "This is Linux, with bash 4 or later."
#endif

/* Both ends are close-on-exec. */
bool os_pipe(int ends[2]);
/* Likewise. Each end takes at least 128 KiB before the other has to read. */
bool os_socket_pair(int ends[2]);
/* Whether it is an end of a pipe that pipe(2) made. On macOS it is never known to be. */
bool os_is_nameless_pipe(int fd);
/* Closes every descriptor from `first` up. */
void os_close_from(int first);
/* The lowest open descriptor from `first` up, or -1. */
int os_first_open_fd(int first);
long long os_change_time_ns(const struct stat *status);
/* A text that no other file of the same name will have, allocated; or NULL. A link is not followed.
 * On Linux, an empty `name` means `folder` itself, which may then be any file. */
char *os_file_identity(int folder, const char *name);
/* A new file with no name, on the folder's file system. -1 where the system has no such call. */
int os_open_nameless(int folder);
/* A new file in memory, to which several processes can append. Only Linux has one. */
int os_open_log(void);
/* Puts a file that has no name into the folder, without copying its bytes. Not every file system
 * can. */
bool os_give_name(int fd, int folder, const char *name);

/* This program's own file, allocated, or NULL. */
char *os_program_path(void);
/* Whether this process can read the environment of that one. */
bool os_can_read_environment(pid_t pid);
/* No core dumps, and no reading of this process by others of the same user. */
void os_hide_memory(void);

/* Makes orphaned descendants children of this process, where the system can. */
void os_adopt_orphans(void);
/* Has this process killed when its parent dies, where the system can. */
void os_die_with_parent(void);
/* Marks this process and all that it starts, in a way that they cannot undo. */
void os_mark_process(void);
/* Whether a process has a mark that this one lacks. */
bool os_is_marked(pid_t pid);
/* Linux only: the parent of a process, or -1 if the process has exited. */
pid_t os_live_parent(pid_t pid);
/* Fills `pids` with up to `max` children of `parent` that have not exited; returns the number. */
size_t os_live_children(pid_t parent, pid_t *pids, size_t max);

/* Lets os_receive_with_sender() tell who wrote to this socket. */
void os_identify_senders(int socket);
/* A recv(2) that does not wait. `sender` is 0 if unknown. */
ssize_t os_receive_with_sender(int socket, void *bytes, size_t len, pid_t *sender);
/* Has the kernel probe a TCP connection that is idle for `probe_seconds`, and break it when a probe
 * or data goes unacknowledged for `silence_ms`. With 0 that is the system's default. */
void os_set_tcp_patience(int socket, int probe_seconds, int silence_ms);
