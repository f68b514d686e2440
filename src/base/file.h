/* Whole files and folders. A function that returns false leaves the reason in errno. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/strv.h"

/* Adds the content to `out`. More than `max` bytes fail with EFBIG. */
bool file_read(const char *path, size_t max, struct buf *out);
/* Puts a private file in place at once. */
bool file_replace(const char *path, const void *bytes, size_t len);
/* Like mkdir -p, with mode 0700. */
bool file_make_folders(const char *path);
/* Adds the names in a folder, or only those of its links. */
bool file_list(const char *folder, bool only_links, struct strv *names);
/* It follows no link, so a walk that uses it cannot be led elsewhere by a swap. NULL on failure. */
DIR *file_open_folder_at(int parent, const char *name);
bool file_is_empty_folder(const char *path);
/* Like du: the bytes on disk. A folder that is closed or too deep counts as endless. */
uint64_t file_tree_size(const char *path);
/* Like rm -rf: it follows no link. */
void file_remove_tree(const char *path);
/* Adds a fingerprint that changes when another file takes this path. */
void file_fingerprint_inode(struct buf *fingerprint, const char *path);
/* Adds a fingerprint that also changes when the file is edited. */
void file_fingerprint_content(struct buf *fingerprint, const char *path);
