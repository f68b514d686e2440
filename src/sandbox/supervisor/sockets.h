/* What the supervisor keeps about the sockets of a jail that has the proxy.
 *
 * The address in a connect() could change after it was read, so the kernel never makes that call
 * for the jail. The supervisor makes each socket, keeps a copy until it is in use, and connects
 * that:
 *
 *   socket_calls.c   makes sockets, and reads addresses
 *   tcp.c            connects a TCP socket to the proxy, and to nothing else
 *   local_sockets.c  lets the jail listen in its TMPDIR, and connect to its own listeners there */
#pragma once

#include <sys/stat.h>

#include "base/strv.h"
#include "sandbox/supervisor/caller.h"

enum { SOCKETS_MAX_LISTED = 1024 };

/* Descriptors by the file that each refers to. Beyond that limit, the oldest is closed. */
struct socket_list {
    struct listed_socket *items;
    size_t count;
};

/* Takes over `fd`. */
void socket_list_add(struct socket_list *list, int fd);
/* The descriptor for this file, which stays the list's; or -1. */
int socket_list_find(const struct socket_list *list, const struct stat *file);
/* Likewise, but it leaves the list and becomes the caller's. */
int socket_list_take(struct socket_list *list, const struct stat *file);

/* The owner sets `feed`, and zeroes the rest. */
struct sockets {
    int feed;                     /* as in sandbox/feed.h, or -1 */
    struct socket_list unused;    /* copies of those that are neither connected nor listening */
    struct socket_list listeners; /* the files of those that listen, as O_PATH descriptors */
    struct strv listening;        /* the inodes of those sockets themselves */
    pid_t *programs;              /* the live processes that have connected to the proxy */
    size_t program_count;
    struct strv refused; /* the addresses that the server has been told of */
};

/* Hands the server the other end of the caller's connection. `address` is NULL for the proxy's. */
bool sockets_hand_over(struct sockets *sockets, const struct caller *caller, int connection,
                       const char *address);
void sockets_note_exit(struct sockets *sockets, const struct caller *caller, int status);
/* Tells the server of an address for its hints, and returns call_fails_with(error). */
int sockets_refuse(struct sockets *sockets, const char *address, int error);
void sockets_free(struct sockets *sockets);
