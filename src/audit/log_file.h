/* Puts one line into the audit log's file or stream, without ever waiting. */
#pragma once

#include "base/buf.h"

/* The rotated files have the log's name with .1 to .5 after it, the newest first. */
enum { LOG_FILE_OLD_FILES = 5 };

enum log_file_status {
    LOG_FILE_WRITTEN,
    LOG_FILE_BUSY,   /* another process holds the lock, or a reader is behind: try again */
    LOG_FILE_FAILED, /* errno says why */
};

/* Opens the file for adding lines, and creates it and its folders. -1 and errno on failure. */
int log_file_open(const char *path);
/* A regular file gets the line whole or not at all, and is rotated when it is large. A pipe or a
 * device may take a part, so `*written` counts the bytes that are through and starts at 0. */
enum log_file_status log_file_append(const char *path, const struct buf *line, size_t *written);
/* The same for an open stream, such as stderr. */
enum log_file_status log_file_stream(int fd, const struct buf *line, size_t *written);
