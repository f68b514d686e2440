#include "sandbox/feed.h"

#include "base/fd.h"

bool feed_send(int feed, json_t *message, int passed)
{
    AUTO_BUF line = {0};
    json_write_line(&line, message);
    json_decref(message);
    return fd_send(feed, line.data, line.len, &passed, passed >= 0) == (ssize_t)line.len;
}
