/* Finds the file that a path names, as the kernel would for the caller.
 *
 * What is found is held by descriptor, and its path is the one that the kernel gives for that
 * descriptor. So a link that is swapped during or after the lookup cannot make the two differ. */
#pragma once

#include <sys/stat.h>

#include "sandbox/supervisor/caller.h"

/* What to do if the last name is a link. */
enum lookup_end {
    LOOKUP_FOLLOW,
    LOOKUP_NO_FOLLOW, /* unless a slash comes after it */
    LOOKUP_TO_CREATE, /* follow it, unless a slash comes after it */
    LOOKUP_ENTRY,     /* never follow it: the call makes, moves or removes that entry */
};

/* Both descriptors are O_PATH. */
struct lookup {
    int file;           /* -1 if the last name does not exist */
    int why_missing;    /* then ENOENT, or ENAMETOOLONG */
    struct stat status; /* of `file` */
    /* The last name, with any slashes after it, and its folder. They may be NULL and -1 if the file
     * exists, except with LOOKUP_ENTRY. */
    char *name;
    int folder;
    char *path;       /* with no link in it. A pipe's or a socket's does not start with a slash */
    char *first_link; /* the path of the first link that was followed, or NULL */
    /* For a file that has been removed, and so has no path to be judged by: how the caller has it
     * open. */
    bool is_open_to_read, is_open_to_write;
    bool is_left_out_folder; /* set by jail_find(): a folder that only the jail's mounts lack */
};

void lookup_free(struct lookup *found);
#define AUTO_LOOKUP(name)                                                                          \
    __attribute__((cleanup(lookup_free))) struct lookup name = {.file = -1, .folder = -1}

/* Where a lookup starts. */
struct lookup_start {
    const struct caller *caller;
    int root;              /* of the jail */
    bool shares_processes; /* the jail's /proc shows the supervisor too */
    int at;                /* the caller's descriptor for a relative path, or AT_FDCWD */
    bool is_narrow;        /* the caller has narrowed its jail, as in narrowing.h */
};

/* Both fill an AUTO_LOOKUP, or return false and leave errno. */
bool lookup_path(struct lookup *found, const struct lookup_start *start, const char *path,
                 enum lookup_end end);
/* Finds what `start->at` itself refers to. */
bool lookup_descriptor(struct lookup *found, const struct lookup_start *start);

/* A name for one of the supervisor's own descriptors, allocated. It is relative to /proc/self/fd,
 * which must be the current folder. */
char *lookup_name_of(int fd);
/* An O_PATH descriptor for a path that has no link in it, or -1. */
int lookup_open_exactly(int folder, const char *path, int flags);
