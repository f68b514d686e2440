#include "sandbox/tmp_record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/path.h"
#include "base/text.h"

/* Drops the links whose entries are gone. */
static void move_links(const char *from, const char *to)
{
    AUTO_STRV names = {0};
    file_list(from, true, &names);
    STRV_FOREACH (name, &names) {
        AUTO_FREE char *entry = path_join("/tmp", name);
        AUTO_FREE char *link = path_join(from, name);
        AUTO_FREE char *moved = path_join(to, name);
        struct stat status;
        if (lstat(entry, &status) < 0)
            unlink(link);
        else if (file_make_folders(to))
            rename(link, moved);
    }
}

void tmp_record_inherit(const char *record, const char *left)
{
    move_links(left, record);
    rmdir(left);
}

void tmp_record_bequeath(const char *record, const char *left)
{
    move_links(record, left);
}

static bool is_recorded(const struct tmp_record *record, const char *name, int file)
{
    AUTO_FREE char *identity =
        file < 0 ? os_file_identity(record->tmp, name) : os_file_identity(file, "");
    AUTO_FREE char *recorded = mem_alloc(NAME_MAX + 1);
    return identity && readlinkat(record->record, name, recorded, NAME_MAX) > 0 &&
           text_equal(identity, recorded);
}

bool tmp_record_has(const struct tmp_record *record, const char *name, int file)
{
    if (is_recorded(record, name, file))
        return true;
    flock(record->record, LOCK_SH);
    bool is_there = is_recorded(record, name, file);
    flock(record->record, LOCK_UN);
    return is_there;
}

void tmp_record_begin_claim(const struct tmp_record *record)
{
    int error = errno;
    flock(record->record, LOCK_EX);
    errno = error;
}

void tmp_record_end_claim(const struct tmp_record *record, const char *name)
{
    int error = errno;
    AUTO_FREE char *identity = name ? os_file_identity(record->tmp, name) : NULL;
    /* An entry that cannot be recorded stays closed, as another program's would. */
    if (identity && symlinkat(identity, record->record, name) < 0 &&
        unlinkat(record->record, name, 0) == 0)
        error = symlinkat(identity, record->record, name) < 0 ? errno : error;
    flock(record->record, LOCK_UN);
    errno = error;
}

void tmp_record_review(const struct tmp_record *record, const char *name)
{
    int error = errno;
    flock(record->record, LOCK_EX);
    if (!is_recorded(record, name, -1))
        unlinkat(record->record, name, 0);
    flock(record->record, LOCK_UN);
    errno = error;
}
