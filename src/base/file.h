/* Whole files and folders. A function that returns false leaves the reason in errno. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/strv.h"

/* Adds the content to `out`. More than `max` bytes fail with EFBIG. */
bool file_read(const char *path, size_t max, struct buf *out);
/* Puts a private file in place at once. */
bool file_replace(const char *path, const void *bytes, size_t len);
/* Like mkdir -p, with mode 0700. */
bool file_make_folders(const char *path);
/* Adds the names in a folder, or only those of its links. */
void file_list(const char *folder, bool only_links, struct strv *names);
/* Like rm -rf: it follows no link. */
void file_remove_tree(const char *path);
/* Adds a fingerprint that changes when another file takes this path. */
void file_fingerprint_inode(struct buf *fingerprint, const char *path);
/* Adds a fingerprint that also changes when the file is edited. */
void file_fingerprint_content(struct buf *fingerprint, const char *path);
