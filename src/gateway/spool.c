#include "gateway/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/path.h"

static bool flush(struct spool *spool)
{
    spool->len += spool->recent.len;
    errno = EFBIG;
    bool is_written =
        spool->len <= SPOOL_MAX && fd_write_all(spool->file, spool->recent.data, spool->recent.len);
    buf_truncate(&spool->recent, 0);
    return is_written;
}

bool spool_settle(struct spool *spool, const char *folder)
{
    if (spool->recent.len <= SPOOL_IN_MEMORY)
        return true;
    if (spool->file < 0) {
        AUTO_FREE char *name = path_join(folder, "body.XXXXXX");
        spool->file = mkostemp(name, O_CLOEXEC);
        if (spool->file < 0 || unlink(name) < 0)
            return false;
    }
    return flush(spool);
}

bool spool_finish(struct spool *spool)
{
    if (spool->file < 0) {
        spool->bytes = buf_text(&spool->recent);
        spool->len = spool->recent.len;
        return true;
    }
    void *mapped =
        flush(spool) ? mmap(NULL, spool->len, PROT_READ, MAP_SHARED, spool->file, 0) : MAP_FAILED;
    spool->bytes = mapped == MAP_FAILED ? NULL : mapped;
    return spool->bytes != NULL;
}

void spool_free(struct spool *spool)
{
    if (spool->file >= 0 && spool->bytes)
        munmap((void *)spool->bytes, spool->len);
    fd_close(&spool->file);
    buf_free(&spool->recent);
    *spool = SPOOL_EMPTY;
}
