/* Cuts the text of a query into the words that say something about the task. */
#pragma once

#include "base/strv.h"

/* Adds them in lower case, with only ASCII letters and digits. An API name such as "PutObject"
 * gives its parts, and an id such as "vol-0abc1234" the kind of its resource. Paths, regions
 * and an opening such as "how do I" are left out, and "deleting a bucket" gives "delete". */
void query_words_split(struct strv *words, const char *text);
