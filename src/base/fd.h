/* Descriptors. A function that returns false or -1 leaves the reason in errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/buf.h"

enum { FD_MAP_MAX = 64, FD_NUMBER_LIMIT = 256 };

/* Open descriptors of this process, each with the number that it is to have in another. */
struct fd_map {
    size_t count;
    int here[FD_MAP_MAX + 4]; /* a sandbox backend may add a few of its own */
    int there[FD_MAP_MAX + 4];
};

/* Gives `here` the number `there`, in place of any descriptor that had it. */
void fd_map_set(struct fd_map *map, int there, int here);
/* -1 if nothing has that number. */
int fd_map_get(const struct fd_map *map, int there);
/* A map of the three standard streams. */
struct fd_map fd_map_streams(int in, int out, int err);
/* The lowest number above all in the map. */
int fd_map_limit(const struct fd_map *map);
/* Fills `copy` with duplicates, which the caller closes with fd_map_close(). */
bool fd_map_duplicate(const struct fd_map *map, struct fd_map *copy);
void fd_map_close(struct fd_map *map);

/* Closes the descriptor unless it is -1, and sets it to -1. Keeps errno. */
void fd_close(int *fd);
#define AUTO_FD __attribute__((cleanup(fd_close), unused)) int

/* Raises the limit on open descriptors as far as is useful. Returns what it was. */
unsigned long fd_raise_limit(void);
int fd_open_null(void);
void fd_set_nonblocking(int fd);
/* Whether a read or write failed only for now. */
bool fd_would_block(void);
/* What poll(2) says of `fd` after at most `ms`. */
int fd_poll(int fd, short events, int ms);
/* Whether the other end of a pipe or socket has been closed. */
bool fd_has_no_reader(int fd);
/* A pipe is spoilt when what came through it is not all that should have. The mark is the pipe's
 * sticky bit, which every process that holds an end can see. Only Linux's pipes can take it, and
 * anything but a pipe is left alone. plugin/run.py reads it too. */
void fd_spoil(int pipe);
/* The same mark on a file from os_open_log(). */
void fd_spoil_log(int file);
/* Takes it off again, and returns whether it was there. */
bool fd_unspoil_log(int file);
bool fd_is_spoilt(int fd);
bool fd_write_all(int fd, const void *bytes, size_t len);
/* One read(2), added to `buf`. */
ssize_t fd_read_some(int fd, struct buf *buf);
/* Writes all that is left to read, and returns whether it could. */
bool fd_copy(int from, int to);

/* A local socket that is connected to `path`, or one that `listens` there and does not block. */
int fd_open_local(const char *path, bool listens);
/* A socket that listens at this IPv4 address. With a `port` of 0, that gets a free one. */
int fd_listen_tcp(const char *host, int *port);
/* accept(2), for a process with one thread. The socket is close-on-exec, and does not block. */
int fd_accept(int listener);
/* One sendmsg(2) with descriptors attached. */
ssize_t fd_send(int socket, const void *bytes, size_t len, const int *fds, size_t count);
/* Likewise, but it does not wait for room. O_NONBLOCK is not enough for a socket that came from a
 * command, which may have kept a copy and can clear that flag. */
ssize_t fd_send_now(int socket, const void *bytes, size_t len, const int *fds, size_t count);
/* One recvmsg(2), added to `buf`. Attached descriptors are added to `fds->here`; more than
 * FD_MAP_MAX in all, or any that the kernel dropped, fail with EMFILE. */
ssize_t fd_receive(int socket, struct buf *buf, size_t max, struct fd_map *fds);
