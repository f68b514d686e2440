/* Finds the URLs in a successful reply that a command may go on to use, for given_urls.h. In both
 * functions `arg` is the struct request. */
#pragma once

#include "gateway/request.h"

/* For a reply that the command gets as it is. */
void url_reading_note(void *arg, const struct buf *content);
/* For a value that aws_cli_read hides: an allocated stand-in if it is a presigned URL in S3, or
 * else NULL. */
char *url_reading_stand_in(void *arg, const char *value);
