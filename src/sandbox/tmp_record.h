/* Which entries of /tmp the commands of one server have made. All its supervisors share the record,
 * which is a folder with a link for each such entry. The link has the entry's name and holds its
 * inode and time of birth, so that a later file of the same name is not taken for it. */
#pragma once

#include <stdbool.h>

/* For the server. What its commands leave in /tmp passes, by way of the folder `left`, to the next
 * server that starts with the same workspace. Otherwise a name such as /tmp/out.json could be used
 * in one session only. */
void tmp_record_inherit(const char *record, const char *left);
void tmp_record_bequeath(const char *record, const char *left);

/* For a supervisor: descriptors of the record, which is -1 if that is lost, and of /tmp. */
struct tmp_record {
    int record, tmp;
};

/* Whether commands made the entry `name`. Unless `file` is -1, that must be the entry itself. */
bool tmp_record_has(const struct tmp_record *record, const char *name, int file);
/* An entry is made between these two, so that no other supervisor meets it unrecorded. Both keep
 * errno. `name` is NULL if nothing was made. */
void tmp_record_begin_claim(const struct tmp_record *record);
void tmp_record_end_claim(const struct tmp_record *record, const char *name);
/* After an entry may have been removed or moved away. It keeps errno. */
void tmp_record_review(const struct tmp_record *record, const char *name);
