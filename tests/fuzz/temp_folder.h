/* A folder for the fuzz targets that work on real files. It is removed when the fuzzer exits. */
#pragma once

#include "fuzz.h"

#include "base/file.h"
#include "base/path.h"

static char *temp_folder_path;

static inline void temp_folder_remove(void)
{
    file_remove_tree(temp_folder_path);
}

/* The folder's path, which has no link in it. */
static inline const char *temp_folder(void)
{
    if (!temp_folder_path) {
        char pattern[] = "/tmp/aws-mcp-fuzz-XXXXXX";
        require(mkdtemp(pattern));
        temp_folder_path = mem_check(realpath(pattern, NULL));
        atexit(temp_folder_remove);
    }
    return temp_folder_path;
}

/* The path of `name` in the folder, allocated. The folders on the way to it are created. */
static inline char *temp_path(const char *name)
{
    char *path = path_join(temp_folder(), name);
    AUTO_FREE char *parent = path_parent(path);
    require(file_make_folders(parent));
    return path;
}

/* Like temp_path(), and writes the file. */
static inline char *temp_file(const char *name, const char *bytes, size_t len)
{
    char *path = temp_path(name);
    require(file_replace(path, bytes, len));
    return path;
}
