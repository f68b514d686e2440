#include "output/store.h"

#include <sys/queue.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

struct store_file {
    TAILQ_ENTRY(store_file) link;
    char *name; /* once it is kept */
    int fd;
    uint64_t size;
};

struct store {
    struct scratch *scratch;
    struct store_limits limits;
    uint64_t total;
    TAILQ_HEAD(, store_file) kept; /* oldest first */
};

struct store *store_new(struct scratch *scratch, struct store_limits limits)
{
    struct store *store = mem_alloc(sizeof *store);
    store->scratch = scratch;
    store->limits = limits;
    TAILQ_INIT(&store->kept);
    return store;
}

struct scratch *store_scratch(const struct store *store)
{
    return store->scratch;
}

void store_discard(struct store *store, struct store_file *file)
{
    if (!file)
        return;
    if (file->name)
        unlinkat(scratch_folder(store->scratch), file->name, 0);
    store->total -= file->size;
    fd_close(&file->fd);
    free(file->name);
    free(file);
}

static bool remove_oldest(struct store *store)
{
    struct store_file *oldest = TAILQ_FIRST(&store->kept);
    if (!oldest)
        return false;
    TAILQ_REMOVE(&store->kept, oldest, link);
    store_discard(store, oldest);
    return true;
}

void store_free(struct store *store)
{
    while (store && remove_oldest(store))
        continue;
    free(store);
}

static char *describe_failure(const struct store *store)
{
    return text_errno("cannot keep the output in %s", scratch_path(store->scratch));
}

char *store_write(struct store *store, struct store_file **file, const void *bytes, size_t len)
{
    if (!*file) {
        int fd = scratch_open_nameless(store->scratch);
        if (fd < 0)
            return describe_failure(store);
        *file = mem_alloc(sizeof **file);
        (*file)->fd = fd;
    }
    if ((*file)->size + len > store->limits.one_file)
        return text_copy("the output passed the limit of 1 GiB for one call");
    while (store->total + len > store->limits.all_files)
        if (!remove_oldest(store))
            return text_copy("the output of the running calls passed the limit of 4 GiB in all");
    if (!fd_write_all((*file)->fd, bytes, len))
        return describe_failure(store);
    (*file)->size += len;
    store->total += len;
    return NULL;
}

bool store_read(const struct store_file *file, uint64_t offset, size_t len, struct buf *out)
{
    bool is_read = pread(file->fd, buf_reserve(out, len), len, (off_t)offset) == (ssize_t)len;
    buf_extend(out, is_read ? len : 0);
    return is_read;
}

char *store_keep(struct store *store, struct store_file *file, char **problem)
{
    AUTO_FREE char *id = text_random_id();
    file->name = text_format("output-%.12s", id);
    if (!scratch_give_name(store->scratch, file->fd, file->name)) {
        *problem = describe_failure(store);
        store_discard(store, file);
        return NULL;
    }
    fd_close(&file->fd);
    TAILQ_INSERT_TAIL(&store->kept, file, link);
    return path_join(scratch_path(store->scratch), file->name);
}

int store_detach(struct store *store, struct store_file *file)
{
    int fd = file->fd;
    file->fd = -1;
    lseek(fd, 0, SEEK_SET);
    store_discard(store, file);
    return fd;
}
